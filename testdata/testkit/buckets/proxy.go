package buckets

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"
)

// A Fault is what a proxy does to one request.
type Fault int

// The faults.
const (
	None Fault = iota
	// Unavailable answers 503, and Denied 403.
	Unavailable
	Denied
	// CutRequest closes the connection before the service sees the request, and LoseAnswer after.
	CutRequest
	LoseAnswer
	// CutAnswer closes it half way through the answer's body, and Stall goes silent there.
	CutAnswer
	Stall
	// StopReading takes the start of the request's body, and then neither reads nor answers.
	StopReading
)

// A Mock plays a service that differs from the real server. It answers a request itself, or passes it on to service.
type Mock func(w http.ResponseWriter, r *http.Request, service http.Handler)

// A Proxy stands before a service, and adds delay and faults.
type Proxy struct {
	service http.Handler
	// ended is closed when the bucket's test ends.
	ended <-chan struct{}

	mu    sync.Mutex
	delay time.Duration
	pick  func(*http.Request) Fault
	mock  Mock

	lostStarts atomic.Int32
}

// StartsUpload reports whether a request asks S3 for a new multipart upload.
func StartsUpload(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploads")
}

// LostStarts returns how many uploads S3 started without the client learning their IDs, so that it cannot abort them.
func (p *Proxy) LostStarts() int { return int(p.lostStarts.Load()) }

// SetDelay holds each request back for that long.
func (p *Proxy) SetDelay(delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delay = delay
}

// SetFaults has pick, unless nil, called for each request, one at a time.
func (p *Proxy) SetFaults(pick func(*http.Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pick = pick
}

// SetMock puts a mock, unless nil, before the service. It may be called for several requests at once.
func (p *Proxy) SetMock(mock Mock) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mock = mock
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	mock := p.mock
	p.mu.Unlock()
	if mock == nil {
		p.service.ServeHTTP(w, r)
	} else {
		mock(w, r, p.service)
	}
}

func (p *Proxy) plan(r *http.Request) (time.Duration, Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pick == nil {
		return p.delay, None
	}
	return p.delay, p.pick(r)
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	delay, fault := p.plan(r)
	time.Sleep(delay)
	switch fault {
	case None:
		p.serve(w, r)
	case Unavailable:
		Refuse(w, r, http.StatusServiceUnavailable, "")
	case Denied:
		Refuse(w, r, http.StatusForbidden, "")
	case CutRequest:
		panic(http.ErrAbortHandler)
	case StopReading:
		_, _ = io.CopyN(io.Discard, r.Body, 1000)
		<-p.ended
	case LoseAnswer, CutAnswer, Stall:
		if StartsUpload(r) {
			p.lostStarts.Add(1)
		}
		p.breakAnswer(w, r, fault)
	}
}

// Refuse answers a request with an error. The answer to a HEAD drops the body.
func Refuse(w http.ResponseWriter, r *http.Request, status int, body string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// S3Error returns the body of a refusal by S3.
func S3Error(code, message string) string {
	return "<Error><Code>" + code + "</Code><Message>" + message + "</Message></Error>"
}

func (p *Proxy) breakAnswer(w http.ResponseWriter, r *http.Request, fault Fault) {
	answer := httptest.NewRecorder()
	p.serve(answer, r)
	if body := answer.Body.Bytes(); fault != LoseAnswer && len(body) > 0 {
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
	}
	if fault == Stall {
		<-r.Context().Done()
	}
	panic(http.ErrAbortHandler)
}
