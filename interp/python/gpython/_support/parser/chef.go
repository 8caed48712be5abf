package parser

import (
	"strings"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/py"
)

// newDottedName returns the expression a.b.c.
func newDottedName(pos ast.Pos, name string) ast.Expr {
	base := ast.ExprBase{Pos: pos}
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		py.NoteAddedSyntax("a decorator with a dotted name")
		return &ast.Attribute{ExprBase: base, Value: newDottedName(pos, name[:dot]), Attr: ast.Identifier(name[dot+1:]), Ctx: ast.Load}
	}
	return &ast.Name{ExprBase: base, Id: ast.Identifier(name), Ctx: ast.Load}
}
