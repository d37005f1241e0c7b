package mapping

// The codes of this package's findings. Each has a golden folder in testdata/findings.
const (
	codeUnknownTable    = "unknown-table"
	codeUnknownColumn   = "unknown-column"
	codeNameTaken       = "name-taken"
	codeColumnsConflict = "columns-conflict"
	codeBadDefault      = "bad-default"
	codeBadConversion   = "bad-conversion"
	codeTableChanged    = "table-changed"

	codeNoIdentity      = "no-replica-identity"
	codeNotLogged       = "not-logged"
	codeNoKey           = "no-key"
	codeGeneratedColumn = "generated-column"

	codeMatchType = "match-type"
	codeBadOrder  = "bad-order"
	codeSlowJoin  = "slow-join"

	codeUnknownContract = "unknown-contract"
	codeUnknownField    = "unknown-field"
	codeMissingField    = "missing-field"
	codeFieldType       = "field-type"
	codeFieldShape      = "field-shape"
	codeUnionBranch     = "union-branch"
	codeNotNullable     = "not-nullable"

	codeCircularID     = "circular-id"
	codeUnsteadyState  = "unsteady-state"
	codeNeedsNetChange = "needs-net-change"
	codeTwinRules      = "twin-rules"
	codeSharedState    = "shared-state-topic"
	codeSharedSubject  = "shared-subject"
	codeUnusedTopic    = "unused-topic"
)
