package pipeline

const (
	// maxOpenInputs keeps well within a limit of 256 open files.
	maxOpenInputs = 64
	// maxSources keeps the search for a task short, when many small inputs are read ahead.
	maxSources = 4 * maxOpenInputs
)

func (p *Pipeline[R]) hasLimit() bool { return p.recordsLeft >= 0 || p.bytesLeft >= 0 }

func (p *Pipeline[R]) limitReached() bool { return p.recordsLeft == 0 || p.bytesLeft == 0 }

// NextTask is part of [work.Producer], and not for the consumer.
func (p *Pipeline[R]) NextTask() func() {
	s := p.pickSource()
	if s == nil {
		return nil
	}
	return p.newTask(s).run
}

// pickSource returns the input that should be read next, or nil if none may be.
//
// Of the open inputs it picks the one that has had the fewest turns. Then
// compressed ones end together, and not with one left for one worker to inflate alone.
func (p *Pipeline[R]) pickSource() *source[R] {
	if p.limitReached() {
		return nil
	}
	var picked *source[R]
	open := 0
	for _, s := range p.sources {
		if s.done {
			continue
		}
		open++
		if p.mayRead(s) && (picked == nil || s.started < picked.started) {
			picked = s
		}
	}
	if picked == nil && p.mayStartInput(open) {
		picked = &source[R]{input: p.nextInput, charged: readerBytes}
		p.pool.Charge(picked.charged)
		p.sources = append(p.sources, picked)
		p.nextInput++
	}
	return picked
}

// mayRead reports whether a task may start on an open input.
func (p *Pipeline[R]) mayRead(s *source[R]) bool {
	if _, canPrefetch := s.nextPrefetch(); s.isBusy() && !canPrefetch {
		return false
	}
	fits := p.pool.HasRoom(taskCost + p.reserveFor(s))
	if s == p.sources[0] && len(s.tasks) == 0 {
		return fits || p.mayOverdraw()
	}
	return fits && p.queueHasRoom()
}

// mayStartInput is asked when none of the open inputs may be read.
func (p *Pipeline[R]) mayStartInput(open int) bool {
	switch {
	case p.nextInput == len(p.config.Inputs) || len(p.sources) >= maxSources:
		return false
	case len(p.sources) == 0:
		return p.pool.HasRoom(readerBytes+taskCost) || p.mayOverdraw()
	case open > 0 && !p.mayPassInputs() || open >= min(p.pool.Workers(), maxOpenInputs):
		return false
	}
	return p.queueHasRoom() && p.pool.HasRoom(readerBytes+taskCost+p.reserveFor(nil))
}

// mayPassInputs reports whether a later input may be read while an earlier one
// is. That pays where one input cannot be read by several workers. Under a limit
// it would spend the limit on the wrong input.
func (p *Pipeline[R]) mayPassInputs() bool {
	return !p.hasLimit() && (p.lastWasCompressed || p.lastWasShort || !p.config.Ordered)
}

// reserveFor returns what must stay free when s takes memory. Inputs that are
// read ahead leave a quarter of the budget to the one that the consumer waits for.
func (p *Pipeline[R]) reserveFor(s *source[R]) int64 {
	if !p.config.Ordered || s == p.sources[0] {
		return 0
	}
	return p.pool.Budget() / 4
}

// queueHasRoom keeps the results that wait few, and so in cache. Pipelines
// that share their consumer share the room too. Only inflating gains from running far ahead.
func (p *Pipeline[R]) queueHasRoom() bool {
	runsFarAhead := p.lastWasCompressed && p.config.Ordered && len(p.sources) > 1
	return runsFarAhead || p.tasks*p.pool.Peers(p.config.Rank) < 2*p.pool.FairShare()+2
}

// mayOverdraw reports whether the input that the consumer waits for may pass the budget. So a full budget cannot deadlock.
func (p *Pipeline[R]) mayOverdraw() bool { return p.consumerWaits && p.pool.MayOverdraw(p) }

// consumerNeeds reports whether t may pass the budget, because the consumer can go on only when t gives a result.
func (p *Pipeline[R]) consumerNeeds(t *task[R]) bool {
	first := p.sources[0]
	return p.mayOverdraw() && len(t.events) == 0 && len(first.tasks) > 0 && first.tasks[0] == t
}
