package template

import (
	"path/filepath"
	"slices"
)

// Import says that the files in dir are a library, of whose public names other
// files see only these. It comes before the library's names are declared.
func (s *Scope) Import(dir string, names []string) {
	if s.imports == nil {
		s.imports = map[string][]string{}
	}
	s.imports[dir+string(filepath.Separator)] = names
}

// Offered returns the names that an import of the library in dir may list.
func (s *Scope) Offered(dir string) (names []string) {
	folder := dir + string(filepath.Separator)
	for _, b := range s.order {
		if folderOf(b.Pos.File) == folder && b.file != b.Pos.File {
			names = append(names, b.Name)
		}
	}
	return names
}

// Imported reports whether a place lies in an imported library.
func (s *Scope) Imported(file string) bool {
	_, found := s.imports[folderOf(file)]
	return found
}

// keepInLibrary confines a library's public name to the library, unless the import lists it.
func (s *Scope) keepInLibrary(b *Binding) {
	folder := folderOf(b.Pos.File)
	listed, isImported := s.imports[folder]
	if isImported && b.file == "" && !slices.Contains(listed, b.Name) {
		b.file = folder
	}
}

// folderOf ends in a separator, so it is never the name of a file.
func folderOf(file string) string {
	folder, _ := filepath.Split(file)
	return folder
}
