// Package console writes a command's messages and progress to standard error.
package console

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"
)

// A Console may be used from any goroutine.
type Console struct {
	// Quiet drops the progress and the summary.
	Quiet bool

	command string
	mu      sync.Mutex
	shown   int // the width of the progress line on the screen
}

// New returns the Console of a command.
func New(command string) *Console { return &Console{command: command} }

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Printf writes one line.
func (c *Console) Printf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.showProgress("")
	fmt.Fprintf(os.Stderr, "%s: %s\n", c.command, Escape(fmt.Sprintf(format, args...)))
}

// Warnf writes a warning, even if the Console is quiet.
func (c *Console) Warnf(format string, args ...any) { c.Printf("warning: "+format, args...) }

// showProgress needs no escape codes, which not every console takes.
func (c *Console) showProgress(line string) {
	if c.shown > 0 || line != "" {
		fmt.Fprintf(os.Stderr, "\r%-*s\r", c.shown, line)
	}
	c.shown = len(line)
}

// Escape spells out whatever in text is not printable, so that names and data cannot drive a terminal.
func Escape(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if char := text[:size]; strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(char)
		} else {
			out.WriteString(strings.Trim(strconv.Quote(char), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// Count formats n things, with thousands separated.
func Count(n int64, thing string) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		thing += "s"
	}
	return digits + " " + thing
}

// Bytes formats a size in decimal units.
func Bytes(n int64) string {
	size, units := float64(n), []string{"B", "kB", "MB", "GB", "TB", "PB"}
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	for size >= 1000 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}
