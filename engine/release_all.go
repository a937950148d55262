package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/operon-dev/operon/engine/internal/serve"
)

// ReleaseAll releases every bundle that an installation has run, and then deletes what it kept
// for itself: its ledger, its Lease and its certificate. It refuses while a replica holds the Lease.
func ReleaseAll(ctx context.Context, config *rest.Config, o Options) error {
	o = o.withDefaults()
	client, dynamicErr := dynamic.NewForConfig(config)
	coreClient, coreErr := core.NewForConfig(config)
	leaseClient, leaseErr := coordination.NewForConfig(config)
	if err := errors.Join(dynamicErr, coreErr, leaseErr); err != nil {
		return fmt.Errorf("connect to the cluster: %w", err)
	}
	leases := leaseClient.Leases(o.Namespace)
	if err := awaitNoLeader(ctx, leases, o); err != nil {
		return err
	}

	stored, storeErr := o.store(client).Bundles(ctx)
	recorded, ledgerErr := o.ledger(client).Bundles(ctx)
	if err := errors.Join(storeErr, ledgerErr); err != nil {
		return err
	}
	bundles := slices.Concat(stored, recorded)
	slices.Sort(bundles)
	if len(bundles) == 0 {
		o.Log.Warn(fmt.Sprintf("the installation %q in the namespace %s has no bundle; if it has run one, check the names", o.Name, o.Namespace))
	}
	var errs []error
	for _, bundle := range slices.Compact(bundles) {
		own := o
		own.Log = o.Log.Named(bundle)
		if err := Release(ctx, config, own, bundle); err != nil {
			errs = append(errs, fmt.Errorf("release %s: %w", bundle, err))
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...) // the next try needs the ledger
	}
	return deleteOwnObjects(ctx, coreClient, leases, o)
}

// awaitNoLeader returns once the Lease is free, or has gone unrenewed for as long as it lasts.
// It watches for a renewal, since this machine's clock need not agree with the leader's.
func awaitNoLeader(ctx context.Context, leases coordination.LeaseInterface, o Options) error {
	firstVersion := ""
	for deadline := time.Now().Add(leaseDuration); time.Now().Before(deadline); sleep(ctx, time.Second) {
		lease, err := leases.Get(ctx, o.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read Lease/%s/%s: %w", o.Namespace, o.Name, err)
		}
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		switch {
		case holder == "":
			return nil
		case firstVersion == "":
			firstVersion = lease.ResourceVersion
			o.Log.Info(fmt.Sprintf("%s holds the Lease; waiting up to %s to see whether it still runs", holder, leaseDuration))
		case lease.ResourceVersion != firstVersion:
			return fmt.Errorf("operon still runs, as %s, and would put everything back; delete its Deployment first, and wait for the pods to go", holder)
		}
	}
	return nil
}

func deleteOwnObjects(ctx context.Context, client core.CoreV1Interface, leases coordination.LeaseInterface, o Options) error {
	// By label, since a certificate that the user brings may have the name of operon's own.
	serving := metav1.ListOptions{LabelSelector: labels.Set{serve.InstallationLabel: o.Name}.String()}
	configMaps := client.ConfigMaps(o.Namespace)
	errs := []error{
		client.Secrets(o.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, serving),
		configMaps.DeleteCollection(ctx, metav1.DeleteOptions{}, serving),
		configMaps.Delete(ctx, o.ledger(nil).Name, metav1.DeleteOptions{}),
		leases.Delete(ctx, o.Name, metav1.DeleteOptions{}),
	}
	if err := errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...); err != nil {
		return fmt.Errorf("delete what the installation keeps in the namespace %s: %w", o.Namespace, err)
	}
	o.Log.Info("the installation has no ledger, Lease or certificate of its own any more")
	return nil
}
