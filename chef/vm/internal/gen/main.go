// Command gen writes the VM's dispatch loop: the control instructions of dispatch.tmpl, and a case for each
// inline form, whose arithmetic it copies from expr.Fold.
package main

import (
	"bytes"
	_ "embed"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"log"
	"os"
	"text/template"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/vm/internal/form"
)

//go:embed dispatch.tmpl
var dispatch string

type numeric struct {
	form.Form
	Name, Expression string
}

func (n numeric) Jumps() bool    { return n.Use >= form.JumpIf }
func (n numeric) Inverted() bool { return n.Use == form.Negated || n.Use == form.JumpUnless }

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	names, expressions, err := readFold("../expr/op.go")
	if err != nil {
		return err
	}
	var numerics []numeric
	for _, f := range form.Forms {
		if f.IsInline() {
			numerics = append(numerics, numeric{f, names[f.Op], expressions[names[f.Op]]})
		}
	}
	var source bytes.Buffer
	t := template.Must(template.New("").Funcs(template.FuncMap{"bits": func(size uint8) uint8 { return 8 * size }}).Parse(dispatch))
	if err := t.Execute(&source, map[string]any{"Numerics": numerics, "Accesses": form.Accesses}); err != nil {
		return err
	}
	formatted, err := format.Source(source.Bytes())
	if err != nil {
		return err
	}
	return os.WriteFile("dispatch.go", formatted, 0o644)
}

// readFold returns the name of each operation, and by name the Go expression that Fold returns for it.
func readFold(path string) (names map[expr.Op]string, expressions map[string]string, err error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, nil, err
	}
	names, expressions = map[expr.Op]string{}, map[string]string{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ValueSpec:
			names[expr.Op(len(names))] = node.Names[0].Name
		case *ast.FuncDecl:
			return node.Name.Name == "Fold"
		case *ast.CaseClause:
			if result, ok := node.Body[0].(*ast.ReturnStmt); ok {
				var text bytes.Buffer
				qualify(result.Results[0])
				if formatErr := format.Node(&text, files, result.Results[0]); formatErr != nil {
					err = formatErr
				}
				expressions[node.List[0].(*ast.Ident).Name] = text.String()
			}
		}
		return true
	})
	return names, expressions, err
}

// qualify makes the calls to package expr's own functions work from outside it.
func qualify(e ast.Expr) {
	ast.Inspect(e, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			if name, ok := call.Fun.(*ast.Ident); ok && name.IsExported() {
				name.Name = "expr." + name.Name
			}
		}
		return true
	})
}
