package cost

import (
	"errors"

	"github.com/operon-dev/operon/celfuncs"
)

// Apart begins a tree whose limits do not depend on what m has counted. Only its
// place in the Budget is that of m, which must rest until done has been called.
func (m *Meter) Apart() (apart *Meter, done func()) {
	apart = NewMeter(m.limits)
	apart.Begin()
	apart.share = m.share
	apart.beneath = m.beneath + m.loose + m.kept
	if m.share.budget != nil {
		apart.byteCeiling = 0 // so that it asks the Budget
	}
	return apart, func() { m.share = apart.share }
}

// Units returns the work that has been counted.
func (m *Meter) Units() int { return m.units }

// SpendApart counts what a tree has taken that ran apart, and returns its error or that of a limit.
// The work counts for the pass, and not for the current tree.
func (m *Meter) SpendApart(c celfuncs.Cost, err error) error {
	m.unitCeiling = min(m.unitCeiling+c.Units, m.limits.Pass)
	if m.err == nil && errors.Is(err, ErrLimit) {
		m.err = err
	}
	if limit := m.Spend(c); limit != nil {
		return limit
	}
	return err
}
