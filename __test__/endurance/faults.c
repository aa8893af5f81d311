// Loaded with LD_PRELOAD, it fails file calls under $FAULTS_FOLDER on a countdown.
//
// access("faults:MODE:N") lets N more calls pass, and succeeds if the last countdown ran out. The modes:
//   o  one call fails with EIO          e  it and all later ones do
//   f  writes fail with ENOSPC          k  the process dies at a call that changes a file
//   -  nothing fails
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum effect { READS, CHANGES };

static const char *folder;
static atomic_char mode = '-';
static atomic_long countdown;

int access(const char *path, int how) {
  char next;
  long calls;
  if (sscanf(path, "faults:%c:%ld", &next, &calls) != 2) return REAL(access)(path, how);
  int ran_out = countdown < 0;
  folder = getenv("FAULTS_FOLDER");
  countdown = calls;
  mode = next;
  errno = ENOENT;
  return ran_out ? 0 : -1;
}

static int fails_on_path(const char *path, enum effect effect) {
  if (mode == '-' || strncmp(path, folder, strlen(folder)) != 0) return 0;
  if (effect == READS && (mode == 'f' || mode == 'k')) return 0;
  long left = countdown--;
  if (left > 0 || (left < 0 && mode == 'o')) return 0;
  if (mode == 'k') kill(getpid(), SIGKILL);
  errno = mode == 'f' ? ENOSPC : EIO;
  return 1;
}

static int fails(int file, enum effect effect) {
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return mode != '-' && readlink(link, path, sizeof path - 1) > 0 && fails_on_path(path, effect);
}

int open64(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t permissions = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return fails_on_path(path, flags & O_CREAT ? CHANGES : READS) ? -1 : REAL(open64)(path, flags, permissions);
}

ssize_t pread64(int file, void *bytes, size_t count, off64_t at) {
  return fails(file, READS) ? -1 : REAL(pread64)(file, bytes, count, at);
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t at) {
  return fails(file, CHANGES) ? -1 : REAL(pwrite64)(file, bytes, count, at);
}

int ftruncate64(int file, off64_t length) { return fails(file, CHANGES) ? -1 : REAL(ftruncate64)(file, length); }
int fsync(int file) { return fails(file, CHANGES) ? -1 : REAL(fsync)(file); }
int fdatasync(int file) { return fails(file, CHANGES) ? -1 : REAL(fdatasync)(file); }
int unlink(const char *path) { return fails_on_path(path, CHANGES) ? -1 : REAL(unlink)(path); }
