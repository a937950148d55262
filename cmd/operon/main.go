// Command operon runs rule bundles as a Kubernetes controller, and helps to write them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := rootCommand().ExecuteContext(ctx)
	if err == nil {
		return
	}
	code := 1
	if exit, ok := errors.AsType[*exitError](err); ok {
		code = exit.code
		err = exit.err
	}
	console.New(os.Stderr).Error(err)
	os.Exit(code)
}

// exitError ends the program with a code of its own. err is nil if the command has said all there is to say.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.code, e.err) }

// errReported is the failure of a command whose output already shows it.
var errReported = &exitError{code: 1}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "operon",
		Short:         "One Kubernetes controller that runs operators written as YAML and CEL",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		runCommand(),
		initCommand(),
		lintCommand(),
		evalCommand(),
		renderCommand(),
		testCommand(),
		diffCommand(),
		explainCommand(),
		schemaCommand(),
		manifestsCommand(),
		statusCommand(),
		approveCommand(),
		pauseCommand(),
		resumeCommand(),
		releaseCommand(),
		versionCommand(),
	)
	offerValues(root)
	return root
}
