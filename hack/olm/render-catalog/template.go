package main

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

type template struct {
	Schema                       string  `json:"schema"`
	GenerateMajorChannels        bool    `json:"generateMajorChannels"`
	GenerateMinorChannels        bool    `json:"generateMinorChannels"`
	DefaultChannelTypePreference string  `json:"defaultChannelTypePreference,omitempty"`
	Candidate                    channel `json:"candidate,omitzero"`
	Fast                         channel `json:"fast,omitzero"`
	Stable                       channel `json:"stable"`
}

type channel struct {
	Bundles []entry `json:"bundles"`
}

type entry struct {
	Image string `json:"image"`
}

// withBundle returns a template whose stable channel has an image, in place of any other with the same tag.
func withBundle(data []byte, image string) ([]byte, error) {
	var t template
	if err := yaml.UnmarshalStrict(data, &t); err != nil {
		return nil, err
	}
	_, tag, tagged := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	if !tagged || strings.Contains(image, "@") {
		return nil, fmt.Errorf("name the bundle %s by its version's tag", image)
	}
	if i := slices.IndexFunc(t.Stable.Bundles, func(e entry) bool { return strings.HasSuffix(e.Image, ":"+tag) }); i >= 0 {
		t.Stable.Bundles[i].Image = image
	} else {
		t.Stable.Bundles = append(t.Stable.Bundles, entry{Image: image})
	}
	return yaml.Marshal(t)
}
