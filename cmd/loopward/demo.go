package main

import (
	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/demo"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a review, offline, with a scripted model",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context()) },
	}
}
