package preflight

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ado-proxy/proxy/control"
	"ado-proxy/topology"
)

func checkEngine(ctx context.Context, docker *topology.Docker) (Result, control.Status) {
	engine, status, err := docker.EngineStatus(ctx)
	address, addressErr := docker.AddressOf(engine)
	switch {
	case err != nil:
	case status.Fault != "":
		err = fmt.Errorf("the engine has stopped serving reads: %s\nhint: check the free space on Docker's disk, then run start again", status.Fault)
	default:
		err = addressErr
	}
	return result("engine", engine.Name+" answers at "+address, err), status
}

func checkRenewer(ctx context.Context, docker *topology.Docker) (_ Result, exists bool) {
	renewer, err := docker.FindRunning(ctx, docker.RenewerName())
	if err == nil {
		_, err = docker.StatusOf(ctx, renewer)
	}
	return result("renewer", renewer.Name+" answers", err), renewer.Exists()
}

func checkBearer(status control.Status, renewing bool, minValidity time.Duration) Result {
	const hint = "\nhint: get the token just before start, hand over a new one with renew, or give start a service connection"
	var err error
	switch left := time.Until(status.BearerExpires); {
	case !status.HasBearer:
		err = errors.New("the engine holds no bearer" + hint)
	case status.BearerExpires.IsZero():
	case left <= 0:
		err = fmt.Errorf("the bearer has expired: %s"+hint, DescribeBearer(status))
	case left < minValidity && !renewing:
		err = fmt.Errorf("the bearer has less than %s left: %s"+hint, minValidity, DescribeBearer(status))
	}
	return result("bearer", DescribeBearer(status), err)
}

// DescribeBearer says how long the engine's bearer lasts, and how its renewal goes.
func DescribeBearer(status control.Status) string {
	var text string
	switch left := time.Until(status.BearerExpires); {
	case !status.HasBearer:
		text = "none"
	case status.BearerExpires.IsZero():
		text = "states no expiry"
	case left <= 0:
		text = "expired at " + status.BearerExpires.Format(time.RFC3339)
	default:
		text = left.Round(time.Second).String() + " left"
	}
	if status.Renewal.Automatic {
		text += ", renewed automatically"
	}
	if status.Renewal.Failures > 0 {
		text += fmt.Sprintf("; renewal is failing (attempts: %d): %s", status.Renewal.Failures, status.Renewal.LastFailure)
	}
	return text
}
