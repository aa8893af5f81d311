//! What outlines have in common, for LZ4 to refer to. These bytes are part of the file format: one change, even of
//! order, and no stored outline can be read. So it shares no constant with the rules.

/// Lists of keys as a packed value spells them, then the strings that records repeat.
pub const OUTLINE_DICTIONARY: &[u8] = b"\
    type\nid\nrunId\nsessionId\nturnId\nts\ndata\nmessage\n\
    runtimeEventId\npart\ntransition\n\
    kind\ntransitionId\ncreatedAt\nversion\nsessionId\ntarget\nsourceProjectionDigest\nreplacement\n\
    previousTransitionId\nruntimeEventId\npart\ntoolCallId\ntoolName\nversion\nkind\nvalue\n\
    kind\nrewriteVersion\nstorage\nartifactId\nresourceRef\nreadInstructions\nruntimeEventId\ntoolCallId\ntoolName\n\
    bodySha256\noriginalEstimatedTokens\noriginalBytes\nreason\npreview\n\
    configuration\nkind\nprotocol\nroot\nroute\nsource\n\
    collaborationMode\ncwd\norchestrationMode\norchestrationSource\npermissionMode\ntoolMode\n\
    backendKind\nllmConnectionId\nllmConnectionSlug\nmodelId\nprovenance\nproviderStateIdentity\n\
    actions\nauthor\nid\ninvocationId\nmodelVisibility\npartial\nrole\nrunId\nsessionId\nstatus\nts\nturnId\n\
    endInvocation\nproviderEventId\nproviderOptions\nstepId\ntoolCallId\n\
    author\ncontent\nid\ninvocationId\npartial\nrole\nrunId\nsessionId\nts\nturnId\n\x0akind\ntext\n\
    author\ncontent\nid\ninvocationId\npartial\nrefs\nrole\nrunId\nsessionId\nts\nturnId\n\x12args\nid\nkind\nname\n\
    id\nkind\nmodelProjection\nname\nresult\n\x12kind\ntext\nversion\n\x13kind\nvalue\nversion\n\
    model_projection_transition_recordedtool_resultmaka.model_projection_transitionmptransition-sha256:\
    jsonmaka.archived_tool_resultledgermaka://archive/maka://archive-ledger/v1/%5B%22%22%2C%22sha256%3A%22%2Cnull%2C%22\
    This result is archived but still readable. Call ArchiveRead with the provided ref and operation \"inspect\"; \
    use operation \"query\" with itemId for one structured item, or operation \"read\" with offset/limit for a \
    bounded page. Do not use Glob to find the archive.\
    This result is archived; preview is its start. To see more, call read_archive with resourceRef as ref, and an \
    offset to read from or a search text.\
    stale_tool_result_pruned_before_compactactive_current_turn_tool_result_pruned_before_next_step\
    invocation_opened_v1hiddensystemcompletedusertextagentthinkingmodelfunction_callfunction_responsetool";
