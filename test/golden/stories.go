// Package golden holds the stories of the built-in bundles, a folder for each. Its tests play them, and those
// of the examples, with `operon test`, which runs the real engine on client-go's fake dynamic client.
// Rewrite the snapshots with
//
//	go test ./test/golden -count=1 -update
package golden

import "embed"

// Stories has the stories and the files that they read. The binary carries them for `operon test builtin:NAME` and `operon init --from`.
//
//go:embed */*.yaml */*/*.yaml */*/*/*.yaml
var Stories embed.FS
