package convert

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
)

// pathPrefix and a CRD's name make the path at which its objects are converted.
const pathPrefix = "/convert/"

// maxBody bounds one request. The API server sends a whole page of a list at once.
const maxBody = 64 << 20

// Path returns the path at which the objects of a CRD are converted.
func Path(crd string) string { return pathPrefix + crd }

// review is a ConversionReview whose objects are decoded once, along with it.
type review struct {
	metav1.TypeMeta `json:",inline"`
	Request         *request  `json:"request,omitempty"`
	Response        *response `json:"response,omitempty"`
}

type request struct {
	UID               types.UID        `json:"uid"`
	DesiredAPIVersion string           `json:"desiredAPIVersion"`
	Objects           []map[string]any `json:"objects"`
}

type response struct {
	UID              types.UID        `json:"uid"`
	ConvertedObjects []map[string]any `json:"convertedObjects"`
	Result           metav1.Status    `json:"result"`
}

// ServeHTTP answers a ConversionReview. A conversion that fails is an answer too, whose message reaches the client.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "POST a ConversionReview", http.StatusMethodNotAllowed)
		return
	}
	asked, err := readReview(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("operon converts at most %d MiB at once; list in pages", maxBody>>20), http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil {
		http.Error(w, "the body is not a ConversionReview: "+err.Error(), http.StatusBadRequest)
		return
	}

	crd := strings.TrimPrefix(r.URL.Path, pathPrefix)
	answer := &response{UID: asked.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	answer.ConvertedObjects, err = s.convertAll(r, crd, asked.Request)
	if err != nil {
		s.log.Warn("a conversion failed", zap.String("crd", crd), zap.Error(err))
		answer.Result = metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	// An error means that the API server has gone, and it reports that itself.
	_ = json.NewEncoder(w).Encode(review{TypeMeta: asked.TypeMeta, Response: answer})
}

func readReview(body io.Reader) (*review, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	var asked review
	if err := json.Unmarshal(data, &asked); err != nil {
		return nil, err
	}
	if asked.Request == nil {
		return nil, errors.New("it has no request")
	}
	return &asked, nil
}

func (s *Server) convertAll(r *http.Request, crd string, asked *request) ([]map[string]any, error) {
	desired, err := schema.ParseGroupVersion(asked.DesiredAPIVersion)
	if err != nil {
		return nil, err
	}
	converted := make([]map[string]any, len(asked.Objects))
	for i, obj := range asked.Objects {
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		converted[i], err = s.converter.Convert(crd, obj, desired.Version)
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}
