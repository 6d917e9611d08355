package testkit

// ballast makes the heap seem larger, and is never touched. The tests keep little and
// allocate much, so without it the garbage collector would run hundreds of times a second.
var ballast = make([]byte, 64<<20) //nolint:unused // it only has to exist
