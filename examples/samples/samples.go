// Package samples holds objects to try each built-in bundle with.
package samples

import "embed"

// Files has a folder for each bundle. The bundles' stories read them.
//
//go:embed */*
var Files embed.FS
