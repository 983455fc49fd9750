// Package rig runs the whole path in one process, with faults. Its tests hold
// the fault simulator, which docs/testing.md describes.
package rig
