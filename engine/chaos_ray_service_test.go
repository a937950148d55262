package engine_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
)

// playRayService checks that no cluster is deleted while a Service leads to it, and that the newest serves alone in the end.
func playRayService(c *rayChaos) {
	c.dashboard = func(call string) ([]byte, error) {
		if strings.HasPrefix(call, "PUT") {
			return nil, nil
		}
		return []byte(`{"applications": {"shop": {"status": "RUNNING"}}}`), nil
	}
	c.check = func(r engine.Request) {
		if r.Verb != "delete" || r.Resource != "rayclusters" {
			return
		}
		for _, service := range c.list(rayServices, "ray.io/originated-from-crd=RayService") {
			if object.Text(service.Object, "spec", "selector", "ray.io/cluster") == r.Name {
				c.t.Errorf("%s is deleted while %s leads to it", r.Name, service.GetName())
			}
		}
	}
	image := 0
	upgrade := func() {
		image++
		c.weather.tell("the image is %d", image)
		c.write("RayService/ray", fmt.Sprintf(`{spec: {rayClusterDeletionDelaySeconds: 2, serveConfigV2: "applications: [{name: shop}]",
			rayClusterConfig: {headGroupSpec: {template: %s}}}}`, rayTemplate(image)))
	}

	upgrade()
	c.storm(c.startPods, c.startPods, upgrade)
	c.startPods()
	c.wait(5 * time.Second)

	active := object.Text(c.get("RayService/ray").Object, "status", "activeServiceStatus", "rayClusterName")
	c.wantAll("RayCluster", active)
	c.want("RayCluster/"+active, "spec.headGroupSpec.template", rayTemplate(image))
	c.want("Service/ray-serve-svc", "spec.selector", fmt.Sprintf("{ray.io/cluster: %s, ray.io/serve: 'true'}", active))
}
