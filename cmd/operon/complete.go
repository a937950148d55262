package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/rules"
)

// offerValues gives the flags of every command their values for shell completion.
func offerValues(root *cobra.Command) {
	byName := map[string]cobra.CompletionFunc{
		"rules":     completeRules,
		"old-rules": completeRules,
		"from":      oneOf(rules.Builtin()),
		"only":      someOf(partNames()),
		"skip":      someOf(partNames()),
	}
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			complete := byName[flag.Name]
			if format, ok := flag.Value.(*console.Format); ok {
				complete = oneOf(format.Choices())
			}
			if complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails only for a flag that has its own
			}
		})
	}
}

func oneOf(choices []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// someOf completes the last item of a list with commas.
func someOf(choices []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (values []string, _ cobra.ShellCompDirective) {
		earlier := typed[:strings.LastIndex(typed, ",")+1]
		for _, choice := range choices {
			if !slices.Contains(strings.Split(earlier, ","), choice) {
				values = append(values, earlier+choice)
			}
		}
		return values, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeRules offers built-in bundles and folders.
func completeRules(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	values := slices.DeleteFunc(rules.Builtin(), func(path string) bool { return !strings.HasPrefix(path, typed) })
	if len(values) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	// A shell that is given values adds no paths of its own.
	entries, _ := os.ReadDir(".") // a folder that cannot be read offers nothing
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), typed) && !strings.HasPrefix(entry.Name(), ".") {
			values = append(values, entry.Name()+"/")
		}
	}
	return values, cobra.ShellCompDirectiveNoSpace
}
