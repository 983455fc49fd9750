package relay

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// maxBudgets bounds each table of budgets. Past it an arbitrary one is forgotten.
const maxBudgets = 100000

// refusals makes guessing room codes and seat tokens slow.
type refusals struct {
	mu        sync.Mutex
	accounts  budgets[string]
	addresses budgets[origin]
}

func newRefusals(l Limits) *refusals {
	return &refusals{
		accounts:  budgets[string]{l.RefusalsPerAccount, map[string]*rate.Limiter{}},
		addresses: budgets[origin]{l.RefusalsPerAddress, map[origin]*rate.Limiter{}},
	}
}

// spent reports whether one more refusal would pass a limit.
func (r *refusals) spent(account string, from origin) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.accounts.spent(account) || r.addresses.spent(from)
}

// count counts a refusal, and reports whether it is within the limits.
func (r *refusals) count(account string, from origin) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	// In this order, one account cannot use up the budget of those who share its address.
	return !r.addresses.spent(from) && r.accounts.take(account) && r.addresses.take(from)
}

func (r *refusals) prune() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accounts.prune()
	r.addresses.prune()
}

// budgets has a token bucket for each key that has lately been refused.
type budgets[K comparable] struct {
	perMinute int
	buckets   map[K]*rate.Limiter
}

func (b budgets[K]) spent(key K) bool { return b.buckets[key] != nil && b.buckets[key].Tokens() < 1 }

func (b budgets[K]) take(key K) bool {
	if b.buckets[key] == nil {
		for other := range b.buckets {
			if len(b.buckets) < maxBudgets {
				break
			}
			delete(b.buckets, other)
		}
		b.buckets[key] = rate.NewLimiter(rate.Every(time.Minute/time.Duration(b.perMinute)), b.perMinute)
	}
	return b.buckets[key].Allow()
}

func (b budgets[K]) prune() {
	maps.DeleteFunc(b.buckets, func(_ K, bucket *rate.Limiter) bool { return bucket.Tokens() >= float64(b.perMinute) })
}
