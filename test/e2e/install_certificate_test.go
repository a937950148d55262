package e2e

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

func TestAMountedCertificateIsReplacedWithNoFailedRequest(t *testing.T) {
	t.Parallel()
	plane, dir := controlplane.Shared(t), t.TempDir()
	issue := func() (ca []byte) {
		chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		leaf, ca := pem.Decode(chain)
		operon.Mount(t, dir, map[string]string{"tls.crt": string(pem.EncodeToMemory(leaf)), "tls.key": string(key), "ca.crt": string(ca)})
		return ca
	}
	first := issue()
	r := newEngineRig(t, plane, map[string]string{"bundle.yaml": `{kind: Bundle, name: stamp}
---
{kind: Admission, name: stamp, watch: {apiVersion: v1, kind: ConfigMap}, mutate: {data: {admitted: "true"}}}
`}, "--webhook-cert-dir", dir)

	requests := 0
	admit := func() {
		requests++
		r.apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: request-%d}}", requests))
		r.await("v1 ConfigMap", fmt.Sprint("request-", requests), "data.admitted", "true")
	}
	admitUntilTrusted := func(ca []byte) {
		controlplane.Eventually(t, "the CA in the webhook configuration", func() error {
			admit()
			stored, err := plane.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), r.user+"-stamp", metav1.GetOptions{})
			if err == nil && !bytes.Contains(stored.Webhooks[0].ClientConfig.CABundle, ca) {
				err = errors.New("it has another")
			}
			return err
		})
		admit()
	}
	admitUntilTrusted(first)
	admitUntilTrusted(issue())
	for _, write := range plane.Requests(t, r.user).Writes() {
		if write.Resource == "secrets" && strings.Contains(write.URI, r.user+"-webhook") {
			t.Errorf("operon made a certificate of its own: %v", write)
		}
	}
}
