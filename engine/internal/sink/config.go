package sink

import (
	"encoding/json"
	"maps"
	"time"
)

// Config says where records go and how they are batched. A number that is not
// positive takes its default. With neither File nor URL, records wait for one.
type Config struct {
	// File is a path to append to, or "-" for standard output: one record a
	// line, in the order of Send. When it is set, URL is not used.
	File string

	// URL receives each batch as an HTTP POST. No redirect is followed.
	URL     string
	Headers map[string]string // Content-Type is application/json unless set here
	Gzip    bool
	Timeout time.Duration // of one request; default 30 s

	// Body makes a request's body; without it the body is a JSON array. It is
	// called for every attempt, and concurrently. A nil result means that there is
	// nothing to send, and counts as delivered. After an error the batch is
	// halved, until only the records that cause it are dropped.
	Body func(records []json.RawMessage) ([]byte, error)
	// Stream, if set, takes the snapshots, which otherwise travel in batches.
	Stream *Stream

	// Once gives each batch one attempt, and makes up for no loss.
	Once bool
	// CatchUp is called when the receiver has missed something, and the sink
	// can take it again. It must not block.
	CatchUp func(Need)
	// Redact takes secrets out of what is logged. Its calls are serialized.
	Redact func(message string) string

	BatchSize  int           // records; default 500
	BatchBytes int           // default 4 MiB; a larger record travels alone
	FlushAfter time.Duration // the longest that a record waits for company; default 1 s

	Buffer      int // records held, those in flight included; default 100,000
	BufferBytes int // their size, with their keys; default 64 MiB
	Senders     int // requests in flight; default 4
}

// Stream sends each snapshot as one client stream of the Connect protocol, with the sink's headers.
type Stream struct {
	URL string
	// Message makes the message of a record, or nil to leave the record out.
	Message func(record json.RawMessage) ([]byte, error)
}

// reserveBytes is the room that deletions and snapshots have beyond a full buffer.
const reserveBytes = 32 << 20

func (c Config) withDefaults() *Config {
	c.Headers = maps.Clone(c.Headers)
	setDefault(&c.Timeout, 30*time.Second)
	setDefault(&c.BatchSize, 500)
	setDefault(&c.BatchBytes, 4<<20)
	setDefault(&c.FlushAfter, time.Second)
	setDefault(&c.Buffer, 100_000)
	setDefault(&c.BufferBytes, 64<<20)
	setDefault(&c.Senders, 4)
	if c.File != "" {
		c.Senders = 1
	}
	return &c
}

func setDefault[T int | time.Duration](field *T, value T) {
	if *field <= 0 {
		*field = value
	}
}

func (c *Config) hasDestination() bool { return c.File != "" || c.URL != "" }

func (c *Config) sameDestination(other *Config) bool {
	return c.File == other.File && c.URL == other.URL && maps.Equal(c.Headers, other.Headers)
}

// timing is the patience of a sink, which only tests change.
type timing struct {
	minBackoff, maxBackoff time.Duration
	maxRetryAfter          time.Duration
	stall                  time.Duration // with no answer for this long, a destination counts as hung
	minCatchUp, maxCatchUp time.Duration // from a loss to making up for it
	forgiveAfter           time.Duration // this long after that, the next loss is a first one again
}

var defaultTiming = timing{
	minBackoff:    250 * time.Millisecond,
	maxBackoff:    15 * time.Second,
	maxRetryAfter: time.Minute,
	stall:         5 * time.Second,
	minCatchUp:    time.Second,
	maxCatchUp:    time.Hour,
	forgiveAfter:  10 * time.Minute,
}
