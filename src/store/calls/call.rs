//! One call in progress: its arguments, and the ways to the Session that it names.

use super::store::{Known, Memory};
use crate::bail;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::projection::TOKEN;
use crate::schema::Rule::{self, NonEmpty, Num};
use crate::store::facts::Session;
use crate::store::file::Database;
use crate::store::history::{Context, Replica, Source};
use crate::store::index::Directory;
use crate::store::writer::Writer;
use crate::wire::{Arguments, Reply};

pub struct Call<'c, 'a, 'r> {
    pub database: &'c Database,
    pub memory: &'c mut Memory,
    pub arena: &'a Arena,
    pub arguments: Arguments<'c, 'a>,
    pub reply: &'c mut Reply<'r>,
}

impl<'a, 'r> Call<'_, 'a, 'r> {
    pub fn at(&self, index: usize) -> Value<'a> {
        self.arguments.at(index)
    }

    pub fn checked(&self, index: usize, name: &str, rule: Rule) -> Result<Value<'a>> {
        rule.check(self.at(index), name).map(|()| self.at(index))
    }

    pub fn text(&self, index: usize, name: &str) -> Result<Text<'a>> {
        Ok(self.checked(index, name, NonEmpty)?.as_text().unwrap_or_default())
    }

    /// An id in Maka's safe alphabet.
    pub fn token(&self, index: usize, name: &str) -> Result<Text<'a>> {
        Ok(self.checked(index, name, TOKEN)?.as_text().unwrap_or_default())
    }

    /// The host's clock, read when the call was made.
    pub fn now(&self, index: usize) -> Result<f64> {
        Ok(self.checked(index, "now()", Num)?.as_finite().unwrap_or_default())
    }

    /// Most calls name their Session first.
    pub fn session_id(&self) -> Result<Text<'a>> {
        self.text(0, "sessionId")
    }

    /// An unknown Session reads as an empty one.
    pub fn session(&self) -> Result<Session> {
        let id = self.session_id()?;
        Ok(Session::find(self.database, id)?.unwrap_or_else(|| Session { id: id.to_buf(), ..Session::default() }))
    }

    /// Lends `read` the Session's runs.
    pub fn with_directory<T>(&mut self, read: impl FnOnce(&Directory, &mut Reply<'r>) -> Result<T>) -> Result<T> {
        let session = self.session()?;
        let directory = &mut self.memory.session(session.id.as_text()).catalog.directory;
        directory.refresh(self.database, &session)?;
        read(directory, self.reply)
    }

    /// Lends `read` the Session with all its indexes.
    pub fn with_source<T>(&mut self, read: impl FnOnce(Source<'_>, &mut Reply<'r>) -> Result<T>) -> Result<T> {
        let session = self.session()?;
        let Known { catalog, .. } = self.memory.session(session.id.as_text());
        catalog.refresh(self.database, &session)?;
        read(Source { database: self.database, session: &session, catalog }, self.reply)
    }

    /// Lends `read` the Session with an outline of its effective history.
    pub fn with_history<T>(
        &mut self,
        read: impl FnOnce(Source<'_>, &mut Replica, &mut Context) -> Result<T>,
    ) -> Result<T> {
        let session = self.session()?;
        let Known { catalog, replica, context } = self.memory.session(session.id.as_text());
        catalog.refresh(self.database, &session)?;
        let source = Source { database: self.database, session: &session, catalog };
        replica.refresh(source, None)?;
        read(source, replica, context)
    }

    pub fn write<T>(&self, write: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
        Writer::run_on(self.database, self.session_id()?, write)
    }
}

/// A whole number within bounds, or `None` if it is absent. Anything else is a `RangeError`.
pub fn integer(value: Value<'_>, name: &str, min: u32, max: u32) -> Result<Option<usize>> {
    if !value.is_undefined() && !Rule::Int(min.into(), max.into()).fits(value) {
        bail!(Range, "{name} must be an integer from {min} to {max}");
    }
    Ok(value.as_finite().map(|number| number as usize))
}
