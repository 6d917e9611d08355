package objects

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// keptConnections is above the number of requests that a job has under way.
const keptConnections = 128

// Tune suits a transport to many large requests side by side, and has it give up on a service that is silent.
func (r Retries) Tune(transport *http.Transport) {
	transport.MaxIdleConns = keptConnections
	transport.MaxIdleConnsPerHost = keptConnections

	// HTTP/2 would put all requests on one connection. The TLS handshake must not
	// offer it either, or a server picks it and then gets a protocol that it does not expect.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	if transport.TLSClientConfig == nil {
		transport.TLSClientConfig = new(tls.Config)
	}
	transport.TLSClientConfig.NextProtos = []string{"http/1.1"}

	dialer := &net.Dialer{Timeout: r.Timeout}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &watchedConn{Conn: conn, timeout: r.Timeout}, nil
	}
}

// A watchedConn fails once it has waited for a timeout with no bytes passing in either direction.
// That one rule covers a handshake, an upload that nobody reads, a missing answer, and a body that stops.
type watchedConn struct {
	net.Conn
	timeout time.Duration
	// hasTimedOut keeps TLS from waiting a second time, when it writes its goodbye.
	hasTimedOut atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error) { return c.watch(c.Conn.Read, p) }

func (c *watchedConn) Write(p []byte) (int, error) { return c.watch(c.Conn.Write, p) }

// watch moves the deadline of both directions. net/http waits for the answer
// all through an upload, so each write must give that read more time too.
func (c *watchedConn) watch(transfer func([]byte) (int, error), p []byte) (int, error) {
	if c.hasTimedOut.Load() {
		return 0, os.ErrDeadlineExceeded
	}
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	n, err := transfer(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.hasTimedOut.Store(true)
	}
	return n, err
}
