package emu

// Damage passes each word on the cable, in both directions, through f.
func (c *Console) Damage(f func(word uint32) uint32) {
	c.with(func(m machine) { c.machine = damaged{m, f} })
}

type damaged struct {
	machine
	f func(uint32) uint32
}

func (d damaged) offered() uint32      { return d.f(d.machine.offered()) }
func (d damaged) complete(word uint32) { d.machine.complete(d.f(word)) }
