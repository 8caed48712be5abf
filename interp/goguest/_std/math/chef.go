package math

// ChefAdjustResult is given each result of a function that has an implementation in assembly on amd64, whose last bit
// may differ. The functions are numbered from 0.
var ChefAdjustResult func(function int, result float64) float64
