package policy

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"ado-proxy/proxy/catalog"
)

// maxWIQL is the service's own limit, in characters.
const maxWIQL = 32 << 10

type wiqlBody struct {
	Query string `json:"query"`
}

// confineWIQL turns "WHERE c" into "WHERE project IN (ours) AND (c)".
//
// The results are screened anyway. This closes what screening cannot: with $top
// and ORDER BY, which of our items come back would depend on foreign ones.
func (p *proof) confineWIQL(b *wiqlBody) error {
	q, err := parseWIQL(b.Query)
	if err != nil {
		return p.badBody("the query is not WIQL that can be confined to this job's projects", err.Error())
	}
	names, err := p.projectNames(slices.DeleteFunc(slices.Clone(p.org.projects), func(found *project) bool { return !found.granted }))
	if err != nil {
		return err
	}
	for i, name := range names {
		names[i] = "'" + strings.ReplaceAll(name, "'", "''") + "'"
	}
	where := "[System.TeamProject] IN (" + strings.Join(names, ", ") + ")"
	if q.links {
		where = "[Source]." + where + " AND [Target]." + where
	}
	if q.condition != "" {
		where += " AND (" + q.condition + ")"
	}
	b.Query = strings.TrimSpace(q.head + " WHERE " + where + " " + q.tail)
	if utf8.RuneCountInString(b.Query) > maxWIQL {
		return p.badBody("the query, with this job's projects added, is longer than 32K characters", "shorten it")
	}
	return nil
}

// wiql is a query cut at its WHERE clause. Each piece has balanced parentheses
// and only whole tokens, so none can reach out of the place it is put in.
type wiql struct {
	head, condition, tail string
	links                 bool
}

// wiqlToken matches a string, a field, a word, a number or an operator. WIQL
// has no comments and no backslash escapes; whatever could be taken for one
// does not match, or is refused by tokenize.
var wiqlToken = regexp.MustCompile(`^[ \t\r\n]*(` +
	`'(?:[^'\x00]|'')*'|"(?:[^"\x00]|"")*"|\[[\pL\pM\pN ._#-]+\]|[@\pL_][\pL\pM\pN_.]*|[0-9]+|<>|<=|>=|!=|[=<>+\-,().*])`)

type token struct {
	// text has a leading space if the query had any there; word is it trimmed, in lower case.
	text, word string
	// depth counts the parentheses that are open after it.
	depth int
}

func tokenize(query string) ([]token, error) {
	var tokens []token
	depth := 0
	for query = strings.TrimSpace(query); query != ""; {
		m := wiqlToken.FindStringSubmatchIndex(query)
		if m == nil || strings.HasPrefix(query[m[2]:], "--") {
			return nil, errors.New("it has a comment, an unclosed string or field, or a stray character")
		}
		t := token{text: query[m[2]:m[3]], word: catalog.Lower(query[m[2]:m[3]])}
		if strings.Contains(t.text, `\'`) || strings.Contains(t.text, `\"`) {
			return nil, errors.New("a string has a backslash before a quote")
		}
		if m[2] > 0 {
			t.text = " " + t.text
		}
		switch t.word {
		case "(":
			depth++
		case ")":
			depth--
		}
		if t.depth = depth; depth < 0 {
			break
		}
		tokens, query = append(tokens, t), query[m[1]:]
	}
	if depth != 0 {
		return nil, errors.New("its parentheses do not balance")
	}
	return tokens, nil
}

func parseWIQL(query string) (wiql, error) {
	if utf8.RuneCountInString(query) > maxWIQL {
		return wiql{}, errors.New("it is longer than 32K characters")
	}
	tokens, err := tokenize(query)
	if err != nil {
		return wiql{}, err
	}
	errForm := errors.New("write SELECT … FROM WorkItems or WorkItemLinks, then WHERE …, then ORDER BY, ASOF or MODE")
	from := findWord(tokens, "from")
	if from+1 >= len(tokens) || tokens[0].word != "select" || tokens[from].depth != 0 {
		return wiql{}, errForm
	}
	table := strings.Trim(tokens[from+1].word, "[]")
	head, rest := tokens[:from+2], tokens[from+2:]
	end := findWord(rest, "order", "asof", "mode")
	condition, tail := rest[:end], rest[end:]
	if len(condition) > 0 {
		if len(condition) == 1 || condition[0].word != "where" || condition[len(condition)-1].depth != 0 {
			return wiql{}, errForm
		}
		condition = condition[1:]
	}
	if !slices.Contains([]string{"workitems", "workitem", "workitemlinks"}, table) ||
		hasWord(head[1:], "select", "where") || hasWord(condition, "select", "from", "where") ||
		hasWord(tail, "select", "from", "where", "and", "or") {
		return wiql{}, errForm
	}
	return wiql{join(head), join(condition), join(tail), table == "workitemlinks"}, nil
}

// findWord returns the index of the first of the words, or len(tokens).
func findWord(tokens []token, words ...string) int {
	if i := slices.IndexFunc(tokens, func(t token) bool { return slices.Contains(words, t.word) }); i >= 0 {
		return i
	}
	return len(tokens)
}

func hasWord(tokens []token, words ...string) bool { return findWord(tokens, words...) < len(tokens) }

func join(tokens []token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(t.text)
	}
	return strings.TrimSpace(text.String())
}
