package rules

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"unicode/utf16"
)

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Error(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Error(err)
		}
	}
}

func TestReadFindsBundlesAndSkipsLitter(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"README.md": "", "empty/README.md": "", "two/b.json": "",
		"one/a.yaml": "", "one/b.YML": "", "one/a.yaml~": "", "one/.a.yaml.swp": "", "one/#a.yaml#": "", "one/._a.yaml": "", "one/tests/t.yaml": "",
	})
	var got []string
	for _, f := range Read(dir) {
		got = append(got, filepath.Base(f.Path)+": "+strings.Join(slices.Sorted(maps.Keys(f.Files)), " "))
	}
	if want := []string{"one: a.yaml b.YML", "two: b.json"}; !slices.Equal(got, want) {
		t.Errorf("Read() = %q, want %q", got, want)
	}
}

func TestAStrayFileStopsNoBundleBesideIt(t *testing.T) {
	const bundle = "kind: Bundle\nname: one"
	for want, files := range map[string]map[string]string{
		"one":   {"kustomization.yaml": "resources: []", "big.yaml": strings.Repeat("#", maxFolderSize+1), "one/a.yaml": bundle},
		"one .": {"misplaced.yaml": "kind: Rule", "one/a.yaml": bundle},
		".":     {"broken.yaml": bundle + "\n\t[", "backup/a.yaml": bundle},
	} {
		fsys := fstest.MapFS{}
		for name, text := range files {
			fsys[name] = &fstest.MapFile{Data: []byte(text)}
		}
		var got []string
		for _, f := range ReadFS(fsys, ".") {
			got = append(got, f.Path)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("of %q, the folders are %q, want %s", slices.Sorted(maps.Keys(files)), got, want)
		}
	}
}

func TestWhatIsNoRegularFileIsNotOpened(t *testing.T) {
	fsys := fstest.MapFS{"a.yaml": {Data: []byte("{kind: Bundle, name: a}")}, "pipe.yaml": {Mode: os.ModeNamedPipe}}
	if _, err := ReadFS(fsys, ".")[0].Load(Options{}); err == nil || !strings.Contains(err.Error(), "pipe.yaml is not a regular file") {
		t.Errorf("got %v", err)
	}
}

func TestAHugeParametersFileIsRefusedByItsSize(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"p.yaml": strings.Repeat("#", maxFolderSize+1)})
	if _, _, err := ReadParams([]string{filepath.Join(dir, "p.yaml")}, nil); err == nil || !strings.Contains(err.Error(), "p.yaml: the file is over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestTextKeepsEveryCharacter(t *testing.T) {
	for file, want := range map[string]string{
		`{"a": "\ud83d\ude80 \\ud83d\\ude80 \/"}`:    "\U0001f680 \\ud83d\\ude80 /",
		"{}\n---\n{\"a\": \"x\u0085y\u007f\ufeff\"}": "x\u0085y\u007f\ufeff",
		`a: '\ud83d\ude80'`:                          `\ud83d\ude80`,
		"\ufeffb: 1\n\ufeff---\na: \"x\ufeffy\"":     "x\ufeffy",
	} {
		docs, err := Parse("a.yaml", []byte(file))
		if err != nil {
			t.Errorf("%q: %v", file, err)
		} else if got := docs[len(docs)-1].Get("a").Text(); got != want {
			t.Errorf("%q gives %q, want %q", file, got, want)
		}
	}
}

func TestReadSaysWhatIsWrongWithAPath(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"a.yaml": "", "big/a.yaml": strings.Repeat("#", maxFolderSize+1)})
	for path, want := range map[string]string{
		filepath.Join(dir, "nope"):   "no such file",
		filepath.Join(dir, "a.yaml"): "is a file; name the folder",
		filepath.Join(dir, "big"):    "over the limit of 8 MiB",
		Builtin()[0] + "s":           "did you mean",
	} {
		if _, err := Read(path)[0].Load(Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestAMountIsNeverReadAsAMixOfVersions(t *testing.T) {
	dir := t.TempDir()
	swap := func(version int) {
		text := strconv.Itoa(version)
		writeFiles(t, filepath.Join(dir, ".."+text), map[string]string{"a.yaml": text, "b.yaml": text, "c.yaml": text})
		if os.Symlink(".."+text, filepath.Join(dir, "..tmp")) != nil || os.Rename(filepath.Join(dir, "..tmp"), filepath.Join(dir, dataLink)) != nil ||
			os.RemoveAll(filepath.Join(dir, ".."+strconv.Itoa(version-1))) != nil {
			t.Error("cannot swap the mount")
		}
	}
	swap(0)
	var swapping sync.WaitGroup
	swapping.Go(func() {
		for version := 1; version <= 300; version++ {
			swap(version)
		}
	})
	defer swapping.Wait()
	for last := ""; last != "300" && !t.Failed(); {
		f := Read(dir)[0]
		if last = string(f.Files["a.yaml"]); f.Err == nil && (len(f.Files) != 3 || string(f.Files["b.yaml"]) != last || string(f.Files["c.yaml"]) != last) {
			t.Fatalf("one read gave %q", f.Files)
		}
	}
}

func TestFilesAsPeopleSaveThemLoadAlike(t *testing.T) {
	const clean = "kind: Bundle\nname: test\ndescription: |\n  Größe\n  two\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	powershell := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(crlf)) {
		powershell = append(powershell, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"CRLF": crlf, "a byte-order mark": "\ufeff" + clean, "UTF-16": string(powershell),
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
		"JSON":            `{"kind": "Bundle", "name": "test", "description": "Größe\ntwo\n"}`,
		"anchors":         "<<: &a {kind: Bundle, name: other}\nname: test\ndescription: \"Größe\\ntwo\\n\"",
	} {
		b, err := Folder{Files: map[string][]byte{"a.yaml": []byte(text)}}.Load(Options{})
		if err != nil || b.Name != "test" || b.Description != "Größe\ntwo\n" {
			t.Errorf("%s: got %+v, %v", name, b, err)
		}
	}
}
