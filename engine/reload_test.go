package engine

import (
	"testing"
	"testing/fstest"

	"k8s.io/client-go/rest"
)

func TestBundleCannotTakeTheNameOfOneThatRuns(t *testing.T) {
	files := fstest.MapFS{
		"a/bundle.yaml": {Data: []byte("{kind: Bundle, name: first}")},
		"b/bundle.yaml": {Data: []byte("{kind: Bundle, name: second}")},
	}
	// Without the Lease it records no Event, and so makes no request.
	e, err := New(&rest.Config{Host: "http://127.0.0.1:1"}, Options{FS: files, LeaderElect: true})
	if err != nil {
		t.Fatal(err)
	}
	defer e.stopCaches()
	e.loader.reload(t.Context())
	files["a/bundle.yaml"].Data = []byte("{kind: Bundle, name: second}")
	e.loader.reload(t.Context())

	if b := e.loader.folders["b"]; b.name != "second" || b.err != nil {
		t.Errorf("the folder that was left alone is %q with the error %v, want it to go on", b.name, b.err)
	}
	if a := e.loader.folders["a"]; a.name != "first" || a.err == nil {
		t.Errorf("the folder that was edited is %q with the error %v, want first to be broken", a.name, a.err)
	}
}
