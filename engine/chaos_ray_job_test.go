package engine_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/sim"
)

// playRayJob runs a job that fails once and then succeeds, and checks that Ray has started it exactly twice.
func playRayJob(c *rayChaos) {
	ray := &rayJobs{chaos: c, statuses: map[rayJobKey]string{}, asked: map[string]string{}, submitters: map[types.UID]bool{}}
	c.dashboard = ray.answer
	mode := inTurn(c, "HTTPMode", "K8sJobMode")
	c.weather.tell("the mode is %s", mode)
	c.write("RayJob/ray", fmt.Sprintf(`{spec: {submissionMode: %s, entrypoint: work, backoffLimit: 1, shutdownAfterJobFinishes: true,
		rayClusterSpec: {headGroupSpec: {template: %s}}}}`, mode, rayTemplate(1)))

	c.storm(c.startPods, ray.runSubmitters, ray.endJobs)
	for range 5 {
		c.startPods()
		c.wait(3 * time.Second)
		ray.runSubmitters()
		ray.endJobs()
		c.wait(3 * time.Second)
	}

	c.want("RayJob/ray", "status.jobDeploymentStatus", "Complete")
	c.want("RayJob/ray", "status.failed", "1")
	c.want("RayJob/ray", "status.succeeded", "1")
	c.wantAll("RayCluster")
	if len(ray.statuses) != 2 || len(ray.submitters) > 2 {
		c.t.Errorf("Ray has run %v, and there were %d submitters; want two attempts", ray.statuses, len(ray.submitters))
	}
}

type rayJobKey struct{ dashboard, id string }

// rayJobs stands in for the job servers of all clusters.
type rayJobs struct {
	chaos      *rayChaos
	submitters map[types.UID]bool

	mu       sync.Mutex // guards the rest
	statuses map[rayJobKey]string
	// asked is the id that each dashboard was last asked for. A simulated call shows no body, so a submission is taken to have that one.
	asked map[string]string
}

func (r *rayJobs) answer(call string) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	method, url, _ := strings.Cut(call, "http://")
	dashboard, id, _ := strings.Cut(url, "/api/jobs/")
	if method == "" {
		r.asked[dashboard] = id
		if status, known := r.statuses[rayJobKey{dashboard, id}]; known {
			return fmt.Appendf(nil, `{"status": %q}`, status), nil
		}
		return nil, engine.HTTPStatus(http.StatusNotFound, "")
	}

	fault := r.chaos.weather.intercept(engine.Request{Verb: "submit", Resource: dashboard})
	if _, isLost := errors.AsType[sim.LostReply](fault); fault != nil && !isLost {
		return nil, fault
	}
	if !r.startLocked(rayJobKey{dashboard, r.asked[dashboard]}) {
		return nil, engine.HTTPStatus(http.StatusInternalServerError, "")
	}
	return []byte("{}"), fault
}

// startLocked refuses an id that the cluster knows, as Ray does.
func (r *rayJobs) startLocked(job rayJobKey) bool {
	if r.statuses[job] != "" {
		return false
	}
	r.statuses[job] = "RUNNING"
	return true
}

// endJobs has the first job fail, and any later one succeed.
func (r *rayJobs) endJobs() {
	r.chaos.weather.tell("the jobs end")
	r.mu.Lock()
	defer r.mu.Unlock()
	for job, status := range r.statuses {
		if status == "RUNNING" && len(r.statuses) == 1 {
			r.statuses[job] = "FAILED"
		} else if status == "RUNNING" {
			r.statuses[job] = "SUCCEEDED"
		}
	}
}

// runSubmitters has each Job submit what Ray does not know, and end after that has.
func (r *rayJobs) runSubmitters() {
	r.chaos.weather.tell("the submitters run")
	for _, submitter := range r.chaos.list(submitters, "") {
		r.submitters[submitter.GetUID()] = true
		job := rayJobKey{variableOf(submitter, "RAY_DASHBOARD_ADDRESS"), variableOf(submitter, "RAY_JOB_SUBMISSION_ID")}
		r.mu.Lock()
		r.startLocked(job)
		runs := r.statuses[job] == "RUNNING"
		r.mu.Unlock()
		if !runs {
			r.chaos.patchStatus(submitters, `{"conditions": [{"type": "Complete", "status": "True"}]}`, submitter)
		}
	}
}

func variableOf(submitter unstructured.Unstructured, name string) string {
	for _, item := range firstContainer(submitter, "spec", "template", "spec")["env"].([]any) {
		if variable := item.(map[string]any); variable["name"] == name {
			return variable["value"].(string)
		}
	}
	return ""
}
