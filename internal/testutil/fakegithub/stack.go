package fakegithub

import "github.com/google/go-github/v93/github"

// CreateStack makes layers, bottom first, a native stack.
func (r *Repo) CreateStack(layers ...*Pull) {
	defer r.server.lock()()
	for _, layer := range layers {
		layer.trunk = layers[0].base
	}
	for _, layer := range layers {
		layer.emitEvent("stacked", layer.author, jsonObject{})
	}
}

// Unstack removes the pull request from its stack. GitHub sends no event for that.
func (p *Pull) Unstack() {
	defer p.repo.server.lock()()
	p.trunk = ""
}

func (p *Pull) renderStack() *github.PullRequestStack {
	if p.trunk == "" {
		return nil
	}
	return &github.PullRequestStack{Base: &github.PullRequestStackBase{Ref: p.trunk, SHA: p.repo.refs["refs/heads/"+p.trunk]}}
}
