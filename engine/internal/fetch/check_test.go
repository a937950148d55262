package fetch

import "testing"

func TestCheckRefusesWhatDoWould(t *testing.T) {
	for _, c := range []struct {
		url, allow string
		passes     bool
	}{
		{"http://127.0.0.1:1/a", "127.0.0.1/32", true},
		{"http://127.0.0.2:1/a", "127.0.0.1/32", false},
		{"http://127.0.0.1/a", "localhost", false},
		{"http://localhost/a", "127.0.0.0/8", true},
		{"http://localhost/a", "127.0.0.2", false},
		{"https://a.example/a", "*.example", true},
		{"https://a.example/a", "b.example", false},
		{"https://a.example/a", "127.0.0.0/8", true},
		{"http://user:word@127.0.0.1/a", "127.0.0.1", false},
		{"ftp://127.0.0.1/a", "127.0.0.1", false},
		{"http://127.0.0.1/a", "127.0.0.1:80", false},
	} {
		if err := Check(Request{URL: c.url, Allow: []string{c.allow}}); (err == nil) != c.passes {
			t.Errorf("Check(%q, %q) = %v, want it to pass: %t", c.url, c.allow, err, c.passes)
		}
	}
}
