package fakegithub

import "fmt"

// MergeGroup is one entry of a merge queue: a pull request merged onto those ahead of it.
type MergeGroup struct {
	HeadSHA, HeadRef, BaseSHA string

	pull *Pull
	head string // the pull request's head when it was enqueued
}

// Enqueue adds the pull request to its base's merge queue, mergeable or not.
func (p *Pull) Enqueue() *MergeGroup {
	defer p.repo.server.lock()()
	r := p.repo
	g := &MergeGroup{BaseSHA: p.getBaseTip(), pull: p, head: p.head}
	for _, precedingGroup := range r.listMergeQueue(p.base) {
		g.BaseSHA = precedingGroup.HeadSHA
	}
	// Squashing is the most difficult merge method for clients: the pull request's head is not
	// a parent of the commit.
	g.HeadSHA = r.createMergeCommit(g.BaseSHA, p.head, fmt.Sprintf("%s (#%d)", p.title, p.Number), g.BaseSHA)
	g.HeadRef = fmt.Sprintf("refs/heads/gh-readonly-queue/%s/pr-%d-%s", p.base, p.Number, g.BaseSHA)
	r.setRef(g.HeadRef, g.HeadSHA)
	r.mergeQueue = append(r.mergeQueue, g)
	p.appendTimelineItem(timelineItem{kind: "AddedToMergeQueueEvent", actor: "maintainer"})
	r.emitEvent(Event{Name: "merge_group", Action: "checks_requested", Sender: "maintainer"}, jsonObject{"merge_group": jsonObject{
		"head_sha": g.HeadSHA, "head_ref": g.HeadRef, "base_sha": g.BaseSHA, "base_ref": "refs/heads/" + p.base, "head_commit": jsonObject{"id": g.HeadSHA},
	}})
	return g
}

// IsMergeable reports whether the group's commit passes the base branch's required checks.
func (g *MergeGroup) IsMergeable() bool {
	defer g.pull.repo.server.lock()()
	return g.pull.repo.satisfiesProtection(g.pull.base, g.HeadSHA)
}

// Merge merges the group, which must be first in its queue.
func (g *MergeGroup) Merge() {
	defer g.pull.repo.server.lock()()
	g.pull.completeMerge(g.HeadSHA)
}

// listMergeQueue returns the merge queue of branch. A push or a merge removes a pull
// request from it.
func (r *Repo) listMergeQueue(branch string) []*MergeGroup {
	return filterSlice(r.mergeQueue, func(g *MergeGroup) bool { return g.pull.base == branch && g.pull.isOpen() && g.pull.head == g.head })
}
