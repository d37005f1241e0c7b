package throwaway

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/sr"

	"walmap/schemas"
)

// Confluent's error codes.
const (
	noSuchSubject = 40401
	noSuchVersion = 40402
	noSuchSchema  = 40403
	noOwnLevel    = 40408
	incompatible  = 40901
	invalidSchema = 42201
	invalidLevel  = 42203
)

const globalLevel = ""

// subjectStore answers the registry's calls, one at a time.
type subjectStore struct {
	contracts []*schemas.Contract // by id, less one
	ids       map[string]int      // by compact text
	subjects  map[string][]int    // the id of each version
	levels    map[string]string   // by subject
}

func newSubjectStore() *subjectStore {
	return &subjectStore{ids: map[string]int{}, subjects: map[string][]int{}, levels: map[string]string{globalLevel: "BACKWARD"}}
}

func (s *subjectStore) schemaByID(call registryCall) (any, error) {
	id, _ := strconv.Atoi(call.PathValue("id"))
	if id < 1 || id > len(s.contracts) {
		return nil, refuse(noSuchSchema, "Schema not found")
	}
	return map[string]string{"schema": s.contracts[id-1].JSON()}, nil
}

func (s *subjectStore) listSubjects(registryCall) (any, error) {
	return append([]string{}, slices.Sorted(maps.Keys(s.subjects))...), nil
}

func (s *subjectStore) versionsOf(subject string) ([]int, error) {
	if ids, ok := s.subjects[subject]; ok {
		return ids, nil
	}
	return nil, refuse(noSuchSubject, "Subject '%s' not found.", subject)
}

func (s *subjectStore) listVersions(call registryCall) (any, error) {
	ids, err := s.versionsOf(call.subject())
	var numbers []int
	for i := range ids {
		numbers = append(numbers, i+1)
	}
	return numbers, err
}

func (s *subjectStore) version(call registryCall) (any, error) {
	ids, err := s.versionsOf(call.subject())
	if err != nil {
		return nil, err
	}
	number, _ := strconv.Atoi(call.PathValue("version"))
	if number == -1 || call.PathValue("version") == "latest" {
		number = len(ids)
	}
	if number < 1 || number > len(ids) {
		return nil, refuse(noSuchVersion, "Version not found.")
	}
	return s.describe(call.subject(), number), nil
}

func (s *subjectStore) describe(subject string, number int) any {
	id := s.subjects[subject][number-1]
	return map[string]any{"subject": subject, "version": number, "id": id, "schema": s.contracts[id-1].JSON()}
}

func (s *subjectStore) lookUp(call registryCall) (any, error) {
	ids, err := s.versionsOf(call.subject())
	if err != nil {
		return nil, err
	}
	contract, err := parse(call)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(ids, s.ids[contract.JSON()]); i >= 0 {
		return s.describe(call.subject(), i+1), nil
	}
	return nil, refuse(noSuchSchema, "Schema not found")
}

func (s *subjectStore) register(call registryCall) (any, error) {
	contract, err := parse(call)
	if err != nil {
		return nil, err
	}
	subject, id := call.subject(), s.ids[contract.JSON()]
	if !slices.Contains(s.subjects[subject], id) {
		if err := s.judge(subject, contract); err != nil {
			return nil, err
		}
		if id == 0 {
			s.contracts = append(s.contracts, contract)
			id = len(s.contracts)
			s.ids[contract.JSON()] = id
		}
		s.subjects[subject] = append(s.subjects[subject], id)
	}
	return map[string]int{"id": id}, nil
}

func parse(call registryCall) (*schemas.Contract, error) {
	contract, err := schemas.Parse(call.Schema)
	if err != nil {
		return nil, refuse(invalidSchema, "Invalid schema: %v", err)
	}
	return contract, nil
}

// judge applies Avro's rules alone. Like real registries, it lets a change of meaning through.
func (s *subjectStore) judge(subject string, contract *schemas.Contract) error {
	level, ids := schemas.Level(s.levelOf(subject)), s.subjects[subject]
	for i, id := range ids {
		if !level.Transitive() && i < len(ids)-1 {
			continue
		}
		for _, b := range schemas.Compare(s.contracts[id-1], contract, level) {
			if !b.Rule.ChangesMeaning() {
				return refuse(incompatible, "Schema is incompatible with version %d of subject %q: %s at %q", i+1, subject, b.Rule, b.Path)
			}
		}
	}
	return nil
}

func (s *subjectStore) levelOf(subject string) string {
	return cmp.Or(s.levels[subject], s.levels[globalLevel])
}

func (s *subjectStore) level(call registryCall) (any, error) {
	if s.levels[call.subject()] == "" && call.URL.Query().Get("defaultToGlobal") != "true" {
		return nil, refuse(noOwnLevel, "Subject '%s' does not have subject-level compatibility configured", call.subject())
	}
	return map[string]string{"compatibilityLevel": s.levelOf(call.subject())}, nil
}

func (s *subjectStore) setLevel(call registryCall) (any, error) {
	var level sr.CompatibilityLevel
	if err := level.UnmarshalText([]byte(call.Compatibility)); err != nil {
		return nil, refuse(invalidLevel, "Invalid compatibility level")
	}
	s.levels[call.subject()] = level.String()
	return map[string]string{"compatibility": level.String()}, nil
}
