// Package tasks runs the parts of an agent side by side, until its work is done or one of them fails.
package tasks

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

var errDone = errors.New("the agent's work is done")

// Task runs until its context ends, or it fails.
type Task func(context.Context) error

// Group is tasks that have yet to start.
type Group struct{ tasks []Task }

// Add puts one in.
func (g *Group) Add(task Task) { g.tasks = append(g.tasks, task) }

// AddEverySecond puts in work that is done at once, and then again each second.
func (g *Group) AddEverySecond(work func()) {
	g.Add(func(ctx context.Context) error {
		EverySecond(ctx, work)
		return nil
	})
}

// Run runs the tasks for as long as lifetime does, and returns the first failure of any.
func (g *Group) Run(lifetime func() error) error {
	ctx, end := context.WithCancelCause(context.Background())
	go func() { end(cmp.Or(lifetime(), errDone)) }()
	var running sync.WaitGroup
	for _, task := range g.tasks {
		running.Go(func() {
			if err := task(ctx); err != nil {
				end(err)
			}
		})
	}
	<-ctx.Done()
	running.Wait()
	if err := context.Cause(ctx); !errors.Is(err, errDone) {
		return err
	}
	return nil
}

// EverySecond does work at once, and then each second until ctx ends.
func EverySecond(ctx context.Context, work func()) {
	for ticks := time.Tick(time.Second); ctx.Err() == nil; {
		work()
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}
