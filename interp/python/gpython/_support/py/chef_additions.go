package py

// Additions to the language: str.rfind, and list[...] and tuple[...].

// Generic is the value of list[...] or tuple[...], for annotations.
type Generic struct {
	Origin    *Type
	Arguments Tuple
}

var genericType = NewType("GenericAlias", "A parameterized type")

// Type of this object
func (*Generic) Type() *Type { return genericType }

func init() {
	StringType.Dict["rfind"] = MustNewMethod("rfind", rfind, 0, "S.rfind(sub[, start[, end]]) -> int")
	// An instance is subscripted through its Go method, so only the type itself gets here.
	for _, origin := range []*Type{ListType, TupleType} {
		origin := origin
		origin.Dict["__getitem__"] = MustNewMethod("__getitem__", func(_ Object, args Tuple) (Object, error) {
			noteAddition(origin.Name + "[...]")
			arguments, isTuple := args[len(args)-1].(Tuple)
			if !isTuple {
				arguments = Tuple{args[len(args)-1]}
			}
			return &Generic{origin, arguments}, nil
		}, 0, "")
	}
}

func rfind(self Object, args Tuple) (Object, error) {
	if !useAddition("str.rfind") {
		return nil, ExceptionNewf(AttributeError, "'str' has no attribute 'rfind'")
	}
	var part Object
	bounds := [2]Object{None, None}
	if err := ParseTuple(args, "U|OO:rfind", &part, &bounds[0], &bounds[1]); err != nil {
		return nil, err
	}
	characters := self.(String).decode()
	indexes := [2]int{0, len(characters)}
	for i, bound := range bounds {
		if bound == None {
			continue
		}
		index, err := IndexInt(bound)
		if err != nil {
			return nil, err
		}
		if index < 0 {
			index += len(characters)
			if index < 0 {
				index = 0
			}
		}
		indexes[i] = index
	}
	if indexes[1] > len(characters) {
		indexes[1] = len(characters)
	}
	if indexes[0] > indexes[1] {
		return Int(-1), nil
	}
	return Int(search(characters, part.(String).decode(), indexes[0], indexes[1], true)), nil
}
