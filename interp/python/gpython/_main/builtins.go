package main

// Wrappers of built-in functions.

import (
	"slices"

	"github.com/go-python/gpython/py"
)

// wrapper replaces a built-in function. It calls the stock one through callStock.
type wrapper func(args py.Tuple, kwargs py.StringDict, callStock func(py.Tuple) (py.Object, error)) (py.Object, error)

func init() {
	wrapFunctions("builtins", wrapOrderIndependent, "all", "any", "max", "min", "sorted", "sum")
}

func wrapFunctions(module string, wrap wrapper, names ...string) {
	methods := py.GetModuleImpl(module).Methods
	for i, stock := range methods {
		if slices.Contains(names, stock.Name) {
			methods[i] = py.MustNewMethod(stock.Name, func(self py.Object, args py.Tuple, kwargs py.StringDict) (py.Object, error) {
				return wrap(args, kwargs, func(args py.Tuple) (py.Object, error) { return stock.CallWithKeywords(self, args, kwargs) })
			}, stock.Flags, stock.Doc)
		}
	}
}

func wrapOrderIndependent(args py.Tuple, kwargs py.StringDict, callStock func(py.Tuple) (py.Object, error)) (result py.Object, err error) {
	if len(args) != 1 || kwargs["key"] != nil {
		return callStock(args)
	}
	py.IgnoreOrder(args[0], true, func(iterable py.Object) { result, err = callStock(py.Tuple{iterable}) })
	return result, err
}
