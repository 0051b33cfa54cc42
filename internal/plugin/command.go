// Package plugin is `kubectl memcached`. It reaches pods only through port-forwards, so it works from anywhere that
// kubectl does.
package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"
)

// options are those that all commands share.
type options struct {
	genericiooptions.IOStreams
	kube   *genericclioptions.ConfigFlags
	output string
	// certFile and keyFile are for a cache that asks clients for a certificate.
	certFile, keyFile string
}

// NewCommand returns the root of the plugin's commands.
func NewCommand(streams genericiooptions.IOStreams) *cobra.Command {
	o := &options{IOStreams: streams, kube: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use: "kubectl-memcached", Short: "Show, size, search, flush and warm a Memcached",
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl memcached"},
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			command.SilenceUsage = true
			if o.output != "" && o.output != "json" {
				return fmt.Errorf("--output is %q; write json, or leave it out", o.output)
			}
			return nil
		},
	}
	root.SetErr(streams.ErrOut)
	root.SetErrPrefix("error:")
	flags := root.PersistentFlags()
	o.kube.AddFlags(flags)
	flags.StringVarP(&o.output, "output", "o", "", "Output format: json, or by default a table")
	flags.StringVar(&o.certFile, "cache-cert", "", "A client certificate for a cache with tls.requireClientCert")
	flags.StringVar(&o.keyFile, "cache-key", "", "The key of that certificate")
	root.AddCommand(newStatus(o), newTop(o), newSize(o), newKeys(o), newFind(o), newFlush(o), newImport(o))
	return root
}

// onCache runs a command on the cache that its first argument names.
func (o *options) onCache(run func(context.Context, *cache, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		in, err := openCluster(o.kube)
		if err != nil {
			return err
		}
		c, err := o.openCache(command.Context(), in, args[0])
		if err != nil {
			return err
		}
		return run(command.Context(), c, args[1:])
	}
}

// repeatedly runs a command every two seconds, through any error, until it is interrupted.
func repeatedly(command *cobra.Command, args []string, run func(*cobra.Command, []string) error) error {
	for ctx := command.Context(); ctx.Err() == nil; {
		if err := run(command, args); err != nil && ctx.Err() == nil {
			command.PrintErrln("error:", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	}
	return nil
}

// result is what a command prints: itself as JSON, or else lines with tabs between their columns.
type result interface{ writeText(io.Writer) }

func (o *options) print(r result) error {
	if o.output == "json" {
		encoder := json.NewEncoder(o.Out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	table := printers.GetNewTabWriter(o.Out)
	r.writeText(table)
	return table.Flush()
}

// inert escapes all but printable ASCII, since a key or a value could otherwise steer the terminal.
func inert(text string) string {
	quoted := strconv.QuoteToASCII(text)
	return quoted[1 : len(quoted)-1]
}
