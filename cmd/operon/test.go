package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/scaffold"
	"github.com/operon-dev/operon/cmd/operon/internal/story"
)

type testOptions struct {
	suite           story.Suite
	filter          string
	strict, verbose bool
	format          *console.Format
}

func testCommand() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Play stories against rules, with no cluster",
		Long: `Test plays the stories in the *.story.yaml files under each path, or those of builtin:NAME, with the real
engine on a simulated cluster, and lists the steps of the rules that no story reached.`,
		Example: `  operon test examples/webapp
  operon test examples/webapp --run ingress --update
  operon test builtin:inventory -o junit > report.xml`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeRules,
		RunE:              o.run,
	}
	cmd.Flags().BoolVar(&o.suite.Update, "update", false, "rewrite the snapshots that differ")
	cmd.Flags().StringVar(&o.filter, "run", "", "play only the stories whose file or name matches this regular expression")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "fail if no story reaches some step")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "list the stories that pass too")
	o.format = console.FormatFlag(cmd.Flags(), "text", "yaml", "json", "junit", "github")
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, paths []string) error {
	paths, remove, err := o.unpack(paths)
	defer remove()
	if err != nil {
		return err
	}
	log := console.New(cmd.ErrOrStderr())
	stories, err := o.read(log, paths)
	if err != nil {
		return errors.Join(err, o.printUnread(cmd.OutOrStdout(), err))
	}
	report, err := o.playAll(cmd, stories)
	if err != nil {
		return err
	}
	for _, warning := range o.suite.Warnings() {
		warnf(log, "%s", warning)
	}
	if err := o.print(cmd.OutOrStdout(), report); err != nil {
		return err
	}
	if report.failed() > 0 || (o.strict && report.unreached()) {
		return errReported
	}
	return nil
}

// unpack puts a temporary copy, which remove deletes, in place of each built-in bundle among paths.
func (o *testOptions) unpack(paths []string) (unpacked []string, remove func(), err error) {
	var temporary []string
	remove = func() {
		for _, dir := range temporary {
			_ = os.RemoveAll(dir) // what stays is the system's to clear
		}
	}
	for _, path := range paths {
		name, isBuiltin := strings.CutPrefix(path, scaffold.BuiltinPrefix)
		if !isBuiltin {
			unpacked = append(unpacked, path)
			continue
		}
		if o.suite.Update {
			return nil, remove, fmt.Errorf("the snapshots of %s cannot be changed; make a copy with operon init DIR --from %[1]s", path)
		}
		dir, err := os.MkdirTemp("", "operon-")
		if err != nil {
			return nil, remove, err
		}
		temporary = append(temporary, dir)
		if _, err := scaffold.Copy(filepath.Join(dir, name), path); err != nil {
			return nil, remove, err
		}
		unpacked = append(unpacked, filepath.Join(dir, name))
	}
	return unpacked, remove, nil
}

func (o *testOptions) read(log *console.Console, paths []string) ([]*story.Story, error) {
	filter, err := regexp.Compile(o.filter)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	var stories []*story.Story
	var errs []error
	for _, path := range paths {
		files, misnamed, err := story.Find(path)
		errs = append(errs, err)
		for _, file := range misnamed {
			warnf(log, "%s is skipped; to play its stories, name it *.story.yaml", file)
		}
		for _, file := range files {
			found, err := story.Read(file)
			stories = append(stories, found...)
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	stories = slices.DeleteFunc(stories, func(s *story.Story) bool { return !filter.MatchString(s.Name) && !filter.MatchString(s.Pos.File) })
	if len(stories) == 0 {
		return nil, fmt.Errorf("no story matches --run %s", o.filter)
	}
	return stories, nil
}

// playAll plays the stories, and prints each result as it comes if the output is for people.
func (o *testOptions) playAll(cmd *cobra.Command, stories []*story.Story) (testReport, error) {
	out := console.New(cmd.OutOrStdout())
	log := console.New(cmd.ErrOrStderr())
	var report testReport
	for i, ended := range o.start(cmd.Context(), stories) {
		log.Progress("story %d of %d", i+1, len(stories))
		result := resultOf(stories[i], <-ended)
		log.Done()
		if err := cmd.Context().Err(); err != nil {
			return report, err
		}
		report.Stories = append(report.Stories, result)
		if o.format.String() == "text" {
			o.printStory(out, result)
		}
	}
	report.Updated = o.suite.Updated()
	if o.filter == "" && report.failed() == 0 {
		report.Coverage = o.suite.Coverage()
	}
	return report, nil
}

// start starts the stories in order, a few at a time, and returns a channel for the result of each.
func (o *testOptions) start(ctx context.Context, stories []*story.Story) []chan error {
	results := make([]chan error, len(stories))
	queue := make(chan int, len(stories))
	for i := range stories {
		results[i] = make(chan error, 1)
		queue <- i
	}
	close(queue)
	for range runtime.GOMAXPROCS(0) {
		go func() {
			for i := range queue {
				err := ctx.Err()
				if err == nil {
					err = o.suite.Play(stories[i])
				}
				results[i] <- err
			}
		}()
	}
	return results
}
