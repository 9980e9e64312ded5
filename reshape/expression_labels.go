package reshape

import (
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/tpipe-dev/tpipe/ingest/problem"
)

// asText ends the name under which an expression sees a label as it is written. No user's name can hold its space.
const asText = " as text"

var remainder = expr.Function("%", func(args ...any) (any, error) {
	return math.Mod(runtime.ToFloat64(args[0]), runtime.ToFloat64(args[1])), nil
}, new(func(any, any) float64))

// rewriter suits the language to labels. All numbers become floats, which do not wrap around as integers do. A label that meets
// text is taken as text, so that sample == "007" holds although 007 is a number.
type rewriter struct{}

func (rewriter) Visit(node *ast.Node) {
	useText := func(operand *ast.Node) {
		if name, ok := (*operand).(*ast.IdentifierNode); ok && !strings.HasSuffix(name.Value, asText) {
			ast.Patch(operand, &ast.IdentifierNode{Value: name.Value + asText})
		}
	}
	switch n := (*node).(type) {
	case *ast.IntegerNode:
		ast.Patch(node, &ast.FloatNode{Value: float64(n.Value)})
	case *ast.BuiltinNode:
		if slices.Contains([]string{"string", "len", "lower", "upper"}, n.Name) && len(n.Arguments) == 1 {
			useText(&n.Arguments[0])
		}
	case *ast.BinaryNode:
		if n.Operator == "%" {
			ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: "%"}, Arguments: []ast.Node{n.Left, n.Right}})
		} else if name, _ := comparedWithText(n); name != nil {
			useText(name)
		} else if slices.Contains([]string{"contains", "startsWith", "endsWith", "matches"}, n.Operator) {
			useText(&n.Left)
			useText(&n.Right)
		}
	}
}

// comparedWithText finds a test of whether an operand is some quoted text, or among some.
func comparedWithText(n *ast.BinaryNode) (operand *ast.Node, texts []string) {
	operand, others := &n.Left, []ast.Node{n.Right}
	if list, ok := n.Right.(*ast.ArrayNode); ok && n.Operator == "in" {
		others = list.Nodes
	} else if n.Operator != "==" && n.Operator != "!=" {
		return nil, nil
	} else if _, ok := n.Left.(*ast.StringNode); ok {
		operand, others = &n.Right, []ast.Node{n.Left}
	}
	for _, other := range others {
		text, ok := other.(*ast.StringNode)
		if !ok {
			return nil, nil
		}
		texts = append(texts, text.Value)
	}
	return operand, texts
}

// spellChecker warns of quoted text that a column never holds, since a misspelt label would quietly select nothing.
type spellChecker struct{ *pass }

func (e expression) checkSpelling(p *pass) {
	if tree, err := parser.Parse(string(e)); err == nil && p.newMode < 0 { // new slices need not have every label
		ast.Walk(&tree.Node, spellChecker{p})
	}
}

func (c spellChecker) Visit(node *ast.Node) {
	n, ok := (*node).(*ast.BinaryNode)
	if !ok {
		return
	}
	operand, texts := comparedWithText(n)
	if operand == nil {
		return
	}
	name, ok := (*operand).(*ast.IdentifierNode)
	if !ok {
		return
	}
	_, labels, _ := findLabels(name.Value, c.Axes) // the expression has been evaluated, so its names are known
	for _, text := range texts {
		if text != "" && !slices.Contains(labels, text) {
			c.warn(problem.UnknownLabel, "An expression compares %s with %s, which it never holds. "+
				"Check the spelling: the nearest label is %s.",
				name.Value, problem.Quote(text), problem.Quote(problem.Nearest(text, labels)))
		}
	}
}
