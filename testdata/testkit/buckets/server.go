package buckets

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"time"
)

// A server is a program that serves buckets. It starts when it is first needed.
type server struct {
	// command says how to run the program at an address, with a folder of its own. It inherits no environment.
	command func(address, folder string) (*exec.Cmd, error)
	// healthPath answers 200 once the program is ready.
	healthPath string

	once      sync.Once
	err       error
	endpoint  *url.URL
	folder    string
	process   *exec.Cmd
	forwarder *httputil.ReverseProxy
}

// start returns the same result at each call.
func (s *server) start() error {
	s.once.Do(func() { s.err = s.launch() })
	return s.err
}

func (s *server) launch() error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	s.folder, err = os.MkdirTemp("", "tfarrow-buckets")
	if err != nil {
		return err
	}
	process, err := s.command(address, s.folder)
	if err != nil {
		return err
	}
	process.Env = append(process.Env, "GOGC=400") // both servers are Go programs, and this spares their time
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	s.endpoint = &url.URL{Scheme: "http", Host: address}
	s.forwarder = httputil.NewSingleHostReverseProxy(s.endpoint)
	s.forwarder.Transport = &http.Transport{MaxIdleConnsPerHost: 128, DisableCompression: true}
	s.forwarder.ErrorLog = log.New(io.Discard, "", 0)

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for !s.isReady() {
		if ctx.Err() != nil {
			return fmt.Errorf("%s has not started", process.Path)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (s *server) isReady() bool {
	answer, err := http.Get(s.endpoint.JoinPath(s.healthPath).String())
	return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := s.start(); err != nil {
		http.Error(w, err.Error(), http.StatusNotImplemented)
		return
	}
	if r.TLS != nil {
		r.Header.Set("X-Forwarded-Proto", "https") // for the address at which an upload goes on
	}
	s.forwarder.ServeHTTP(w, r)
}

func (s *server) stop() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
	_ = os.RemoveAll(s.folder)
}
