package celfuncs

// Ready is the function ready(), for Go: it reports whether an unstructured object has reached what its spec asks for.
func Ready(obj map[string]any) (bool, error) { return ready(obj) }
