package gate

import (
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
)

// Rehearsal is the gate of passes that are only tried out. It sends nothing and
// touches no cache: it keeps each intent, and answers with the object that the
// server would give. The zero value is ready, and is for one goroutine.
type Rehearsal struct {
	// Intents are those that were submitted, in order, also those that leave an object as it is.
	Intents []decide.Intent
}

// Submit predicts what an intent would come to. No limit or pause holds it back, as those only delay.
func (r *Rehearsal) Submit(intent decide.Intent) (decide.Result, error) {
	r.Intents = append(r.Intents, intent)
	switch intent.Verb {
	case decide.Create, decide.Recreate:
		return decide.Result{Action: decide.Created, Object: predict(intent, nil)}, nil
	case decide.Apply, decide.Patch:
		return decide.Result{Action: decide.Updated, Object: predict(intent, intent.Live)}, nil
	case decide.Delete:
		return decide.Result{Action: decide.Deleted, Object: intent.Live}, nil
	}
	return intent.Untouched(), nil
}

// Call makes no call, since one may have any effect.
func (r *Rehearsal) Call(intents []decide.Intent) ([]decide.Result, []error) {
	results := make([]decide.Result, len(intents))
	errs := make([]error, len(intents))
	for i, intent := range intents {
		r.Intents = append(r.Intents, intent)
		results[i] = intent.Untouched()
		errs[i] = &decide.Hold{Reason: decide.NotRehearsed, Message: "a rehearsal makes no calls"}
	}
	return results, errs
}

// predict lays an intent's body over an object, or over none. The status and the generation
// stay, so what is ready now is taken to be ready again.
func predict(intent decide.Intent, over *object.Object) *object.Object {
	body := intent.Body
	if intent.Verb == decide.Apply && intent.Template != nil {
		body = over.Applied(object.Manager).AsMergePatch(body) // an apply removes what it leaves out
	}
	data := object.Merge(over.Data(), body)
	metadata := object.Merge(object.Map(data, "metadata"), map[string]any{"resourceVersion": "1"})
	if over == nil {
		metadata["uid"] = "rehearsed-" + object.Hash(intent.Target.String())
	} else {
		metadata["resourceVersion"] = strconv.FormatUint(over.Version+1, 10)
	}
	data["metadata"] = metadata
	return object.New(&unstructured.Unstructured{Object: data})
}

// Try asks the server, by dry run, whether it would refuse an intent for its body.
func (o *Outlet) Try(requests Requests, intent decide.Intent) error {
	return o.applier(requests, func(string) {}).Try(intent)
}
