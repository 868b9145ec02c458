// Package e2e tests the binary that plain `go install` builds, as a pipeline
// runs it: one process for each step, against a fake daemon or real Docker.
//
// rig_test.go sets a job up. The tests that need real Docker run under
// .ci/with-docker, and are skipped elsewhere.
package e2e
