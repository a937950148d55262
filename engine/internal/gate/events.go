package gate

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

const eventTimeout = 10 * time.Second

// Event is a Kubernetes Event to record.
type Event struct {
	About           object.Ref
	UID             types.UID
	Warning         bool
	Reason, Message string
}

// Recorder writes Kubernetes Events, counted and rate-limited as client-go's are.
type Recorder struct {
	events     dynamic.NamespaceableResourceInterface
	lease      Lease
	correlator *record.EventCorrelator
	clock      clock.PassiveClock
	log        *zap.Logger
	serial     atomic.Int64
}

// Recorder returns a recorder for the cluster that operon runs in.
func (o *Outlet) Recorder(host *cluster.Cluster, clock clock.PassiveClock, log *zap.Logger) *Recorder {
	// Each reason has a rate of its own, so that a step's many Events leave room for a failure's.
	byReason := func(e *corev1.Event) string {
		about := e.InvolvedObject
		return fmt.Sprint([]string{about.APIVersion, about.Kind, about.Namespace, about.Name, string(about.UID), e.Type, e.Reason})
	}
	return &Recorder{
		events:     o.Writer.Client(host).Resource(corev1.SchemeGroupVersion.WithResource("events")),
		correlator: record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{Clock: clock, SpamKeyFunc: byReason}),
		lease:      o.Lease, clock: clock, log: log,
	}
}

// Record records an Event, if this replica holds the Lease. A failure is only logged.
func (r *Recorder) Record(ctx context.Context, e Event) {
	if !r.lease() {
		return
	}
	result, err := r.correlator.EventCorrelate(r.build(e))
	if err == nil && !result.Skip {
		err = r.write(ctx, result.Event, result.Patch)
	}
	if err != nil && ctx.Err() == nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		r.log.Warn("cannot record an Event", zap.Stringer("object", e.About), zap.String("reason", e.Reason), zap.Error(err))
	}
}

func (r *Recorder) build(e Event) *corev1.Event {
	now := metav1.NewTime(r.clock.Now())
	event := &corev1.Event{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{
			// Not every kind's names are valid for an Event.
			Name:      fmt.Sprintf("operon.%s.%x", object.Hash([]string{e.About.String(), e.Reason, e.Message}), now.UnixNano()+r.serial.Add(1)),
			Namespace: cmp.Or(e.About.Namespace, metav1.NamespaceDefault),
		},
		InvolvedObject: corev1.ObjectReference{APIVersion: e.About.APIVersion, Kind: e.About.Kind, Namespace: e.About.Namespace, Name: e.About.Name, UID: e.UID},
		Type:           corev1.EventTypeNormal, Reason: e.Reason, Message: e.Message,
		Source: corev1.EventSource{Component: object.Manager}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	if e.Warning {
		event.Type = corev1.EventTypeWarning
	}
	return event
}

func (r *Recorder) write(ctx context.Context, event *corev1.Event, patch []byte) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	events := r.events.Namespace(event.Namespace)
	if event.Count > 1 {
		_, err := events.Patch(ctx, event.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if !apierrors.IsNotFound(err) {
			return err
		}
	}
	event.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Event"}
	event.ResourceVersion = ""
	data, err := runtime.DefaultUnstructuredConverter.ToUnstructured(event)
	if err != nil {
		return err
	}
	_, err = events.Create(ctx, &unstructured.Unstructured{Object: data}, metav1.CreateOptions{})
	return err
}
