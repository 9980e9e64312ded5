package reshape

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/tpipe-dev/tpipe/ingest/problem"
	"github.com/tpipe-dev/tpipe/internal/label"
	"github.com/tpipe-dev/tpipe/internal/limit"
	"github.com/tpipe-dev/tpipe/reshape/tensor"
)

// expression is a formula of a cell's labels and annotations.
type expression string

// The functions that an expression may call. None has a loop or makes a list, so an evaluation takes no longer than its text.
var (
	builtins  = []string{"abs", "ceil", "floor", "round", "min", "max", "int", "float", "string", "len", "lower", "upper"}
	functions = map[string]func(float64) float64{
		"sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": math.Log10, "log2": math.Log2,
	}
)

// nameCollector gathers the variables of a syntax tree, and notes what the language has but an expression may not use.
type nameCollector struct {
	names   []string
	refused ast.Node
}

func (c *nameCollector) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		c.names = append(c.names, n.Value)
	case *ast.CallNode:
		callee, ok := n.Callee.(*ast.IdentifierNode)
		if !ok || functions[callee.Value] == nil {
			c.refused = n
		} else if i := slices.Index(c.names, callee.Value); i >= 0 {
			c.names = slices.Delete(c.names, i, i+1)
		}
	case *ast.BuiltinNode:
		if !slices.Contains(builtins, n.Name) {
			c.refused = n
		}
	case *ast.BinaryNode:
		if n.Operator == ".." {
			c.refused = n
		}
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.StringNode, *ast.UnaryNode, *ast.ConditionalNode, *ast.ArrayNode:
	default:
		c.refused = n
	}
}

// names returns the variables that the expression uses.
func (e expression) names() ([]string, *problem.Error) {
	if len(e) > limit.ExpressionBytes {
		return nil, problem.BadSetting("", "an expression of %d characters is past the limit of %d", len(e), limit.ExpressionBytes).
			WithHint("divide it among several steps, or join a lookup table and use its column")
	}
	tree, err := parser.ParseWithConfig(string(e), conf.CreateNew())
	if err != nil {
		return nil, e.fault(err)
	}
	var c nameCollector
	if ast.Walk(&tree.Node, &c); c.refused != nil {
		return nil, problem.BadSetting("", "%s is not allowed in an expression", problem.Quote(c.refused.String())).
			WithHint("use arithmetic, comparisons, and, or, not, in [...], and the functions %s. Write any space or dot in a name as _",
				strings.Join(append(sortedKeys(functions), builtins...), ", "))
	}
	slices.Sort(c.names)
	return slices.Compact(c.names), nil
}

func (e expression) fault(err error) *problem.Error {
	message := err.Error()
	if located, ok := errors.AsType[*file.Error](err); ok {
		message = located.Message
	}
	return problem.BadSetting("", "in %s: %s", problem.Quote(string(e)), message).
		WithHint(`compare with ==, and put text in quotes, as in: sample == "blank" and em < 300`)
}

// variable is an axis's labels, or one of its annotations.
type variable struct {
	name, textName string
	mode           int
	values, texts  []any // by slice: as numbers where they are numbers, and as they are written
	typ            types.Type
}

var notInName = regexp.MustCompile(`[^\pL\pN_]+`)

func identifier(name string) string { return strings.Trim(notInName.ReplaceAllString(name, "_"), "_") }

// findLabels returns the axis that a name belongs to, and what the name stands for in each of its slices.
func findLabels(name string, axes tensor.Axes) (mode int, labels []string, err *problem.Error) {
	var known []string
	for _, annotations := range []bool{false, true} {
		for mode, axis := range axes {
			columns := []tensor.Annotation{{Name: axis.Name, Values: axis.Labels}}
			if annotations {
				columns = axis.Annotations
			}
			for _, c := range columns {
				if known = append(known, identifier(c.Name)); strings.EqualFold(identifier(c.Name), identifier(name)) {
					return mode, c.Values, nil
				}
			}
		}
	}
	return 0, nil, problem.BadSetting("", "%s is neither an axis nor an annotation", problem.Quote(name)).
		WithHint("the names are %s. Put text in quotes, and list any other column under reshape.annotate", problem.List(known))
}

// newVariable gives each label that is a number as one. Among numbers, an empty label is NaN, for which no comparison holds.
func newVariable(name string, mode int, labels []string) variable {
	v, numbers, texts := variable{name: name, textName: name + asText, mode: mode, typ: types.Any}, 0, 0
	for _, text := range labels {
		v.texts = append(v.texts, text)
		if _, ok := label.Number(text); ok {
			numbers++
		} else if !label.IsMissing(text) {
			texts++
		}
	}
	for _, text := range labels {
		switch number, ok := label.Number(text); {
		case ok:
			v.values = append(v.values, number)
		case texts == 0 && numbers > 0:
			v.values = append(v.values, math.NaN())
		default:
			v.values = append(v.values, text)
		}
	}
	if numbers == 0 && texts > 0 {
		v.typ = types.String
	} else if numbers > 0 && texts == 0 {
		v.typ = types.Float64
	}
	return v
}

func (e expression) compile(variables []variable, result expr.Option) (*vm.Program, *problem.Error) {
	declared := types.Map{}
	for _, v := range variables {
		declared[v.name], declared[v.textName] = v.typ, types.String
	}
	options := []expr.Option{expr.Env(declared), result, expr.Patch(rewriter{}), remainder}
	for name, f := range functions {
		if declared[name] == nil {
			options = append(options, expr.Function(name, func(args ...any) (any, error) { return f(runtime.ToFloat64(args[0])), nil },
				new(func(float64) float64), new(func(int) float64)))
		}
	}
	program, err := expr.Compile(string(e), options...)
	if err != nil {
		return nil, e.fault(err)
	}
	return program, nil
}

// evaluate returns the expression's value for each combination of the labels that it uses, with 1 for true and 0 for false.
// It gives up, with no error, once cancelled returns true.
func (e expression) evaluate(axes tensor.Axes, result expr.Option, cancelled func() bool) (*Grid, *problem.Error) {
	names, fault := e.names()
	if fault != nil {
		return nil, fault
	}
	variables, used := make([]variable, len(names)), &Grid{}
	for i, name := range names {
		mode, labels, fault := findLabels(name, axes)
		if fault != nil {
			return nil, fault
		}
		variables[i] = newVariable(name, mode, labels)
	}
	program, fault := e.compile(variables, result)
	if fault != nil {
		return nil, fault
	}
	place := make([]int, len(axes)) // of each mode among those that are used
	for mode, axis := range axes {
		if place[mode] = len(used.Axes); slices.ContainsFunc(variables, func(v variable) bool { return v.mode == mode }) {
			used.Axes = append(used.Axes, axis)
		}
	}
	var machine vm.VM
	shape, index, scope := used.Axes.Shape(), make([]int, len(used.Axes)), map[string]any{}
	used.Cells = make([]float64, shape.Cells())
	for offset := 0; offset < len(used.Cells) && (offset%4096 != 0 || !cancelled()); offset++ {
		for _, v := range variables {
			scope[v.name], scope[v.textName] = v.values[index[place[v.mode]]], v.texts[index[place[v.mode]]]
		}
		value, err := machine.Run(program, scope)
		if err != nil {
			fault = e.fault(err)
			fault.Message += ", at " + cellName(used.Axes.Names(), used.Axes.LabelsAt(offset))
			return nil, fault.WithHint(`if some labels are not numbers, rule them out first, as in: dose != "none" and dose > 1`)
		}
		if number, ok := value.(float64); ok {
			used.Cells[offset] = number
		} else if value == true {
			used.Cells[offset] = 1
		}
		shape.Next(index)
	}
	return used, nil
}
