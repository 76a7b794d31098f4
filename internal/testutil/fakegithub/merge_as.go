package fakegithub

// MarkMerged marks the pull request as merged by commit and moves the base branch to it, as
// GitHub does when a local merge is pushed.
func (p *Pull) MarkMerged(commit string) {
	defer p.repo.server.lock()()
	p.completeMerge(commit)
}
