/**
 * Ordinary requests to a coding agent, made up for the first days, before the user's own history says more.
 * What counts is how often one word follows another, so the common turns of phrase recur.
 */
export const COMMON_PHRASES = `
can you check if this is still needed?|can you check why the tests are failing?|can you check the logs?
can you explain how this works?|can you explain why we need this?|can you explain the difference between the two?
can you add a test for this?|can you add a comment that explains why?|can you add that to the readme?
can you take a look at the review comments?|can you take a look at this?|can you take another look?
can you look into why it doesn't work?|can you give me a summary of the changes?|can you give me an example?
can you make sure that the tests pass?|can you make it a bit shorter?|can you fix the failing tests?|can you fix that?
can you update the docs as well?|can you update the PR description?|can you review the changes in this branch?
can you run the tests again?|can you show me the diff?|can you help me understand what is going on here?
can you tell me more about that?|can you create a new branch for this?|can you write a script that does this?
can you double check that nothing else uses it?|can you remove the unused code?|can you find out where it comes from?
can you please try again?|could you also check the other files?|could you please explain what this does?
can we make this simpler?|can we use the existing helper instead?|can we add a test for that?
can we get rid of this?|can we do the same for the other commands?|can we move this into a separate file?
can we just remove it?|can I run this locally?|could we use a different approach?|could this be a problem?
please fix the lint errors|please add tests for the new code|please update the documentation|please continue
please review the code and let me know what you think|please make sure it still works|please commit the changes
commit and push|commit this|commit the changes|commit these changes and push|commit and push the changes
create a pull request|create a PR for this|create a new branch and commit the changes|open a draft PR
write a commit message|push the branch|rebase on main and resolve the conflicts|fix the merge conflicts
merge main into this branch|review the current branch|review the changes on this branch against main
address the review comments|look at the comments on the PR|check the current state of the branch
run the tests|run the tests and fix any failures|run the linter|run it again|fix the failing test|fix the build
fix all of them|fix it|add a regression test|add it to the changelog|add support for this|add error handling
update the readme|update the tests accordingly|update the plan|remove the comments|remove the dead code
implement the plan|implement the changes|revert the last change|try again|keep going|go ahead|do it
continue|continue with the next step|continue where you left off|proceed with the implementation
yes, please|yes, do that|yes, go ahead|yes, let's do that|yes please do|yeah, that makes sense|sounds good|looks good to me
ok, let's do it|ok, can you add that?|ok, now let's move on to the next one|ok, so what do we need to do?
no, I mean the other one|no, that's not what I meant|no, keep it as it is|great, thanks|thank you|that works
let's go with option 1|let's go with the first one|let's start with the tests|let's do that|let's fix that
let's add a test for this|let's make sure we don't break anything|let's keep it simple for now|let's try that
let's remove it|let's use the same approach|let's create a plan first|let's move on|let's update the docs
let me know if you have any questions|let me know when you're done|let me try it myself
I think we should use the same approach here|I think we can remove this|I think it would be better to keep it
I think that's fine for now|I think the problem is that we don't handle this case|I think this is wrong
I don't think we need that|I don't think that's right|I don't want to change the existing behavior
I don't understand why this is needed|I don't see any changes|I don't like the name|I don't know what that means
I don't care about backwards compatibility|I want to be able to run it from the command line
I want to make sure that we don't lose any data|I want you to review the implementation|I want to add a new feature
I would like to understand how it works|I'd like to keep the current behavior|I'd like you to investigate this
I need to know which files are affected|I have a question about the design|I'm not sure if this is the right approach
I'm not sure what you mean|I'm still seeing the same error|I'm getting the following error:|I'm trying to figure out why
I'm wondering if there is a better way|I wonder if we should do that|I feel like this is too complicated
I just pushed a few more changes|I noticed that the output is different|I thought we already fixed that
I was thinking about something like this:|I guess we could do both|I tried it and it didn't work|I agree with that
I still get an error when I run it|I made some changes, take a look|I can see it in the logs|I've updated the file
we should be able to do that|we should probably add a test|we should also update the documentation
we should not change the public interface|we need to make sure that it works in both cases|we need to handle this case
we need a way to configure it|we don't need to do that|we don't need this anymore|we don't want to break anything
we don't have to worry about that|we can do that later|we can just use the default|we could also add a flag for it
we already have a function for that|we have the same problem in other places|we want to keep it consistent
we are going to need more than one|we're not using it anywhere else|you can use the existing one|you should be able to see it
you don't need to ask|you need to update the tests too|you said that it was fixed|you are right
what do you think?|what do you think about this approach?|what do you mean by that?|what would you suggest?
what is the difference between them?|what is the best way to do this?|what is the purpose of this function?
what's the current status?|what's the next step?|what's left to do?|what are the options?|what are the next steps?
what happens if the file doesn't exist?|what happens when it fails?|what about the other one?|what does this do?
what would it take to support that?|what would that look like?|what if we just use the default?|what else is missing?
why do we need this?|why did you change that?|why is this failing?|why is it so slow?|why does it do that?
why are we doing it this way?|why not just use the existing one?|why don't we do the same here?
how does this work?|how do I run it?|how do we handle errors?|how can I test this?|how can we improve it?
how would you implement this?|how hard would it be to add that?|how about we do it the other way around?
how many of them are there?|how much work would that be?|how long does it take?|where is this used?|which one is better?
is there a way to do this without changing the code?|is there a better way to do this?|is there anything else we need to do?
is there a reason why we don't use it?|is it possible to make it faster?|is it safe to remove?|is it worth it?
is this still needed?|is this the right place for it?|is that correct?|is that what you mean?
are there any other places where we do this?|are there any tests for this?|are you sure about that?|are we done?
do we need to update the docs?|do we have tests for this?|do we still need this?|do we really need both?
do you think it's a good idea?|do you have any suggestions?|do you see any issues with that?|do the same for the rest
does that make sense?|does this work with the old version?|does it make sense to split it up?|did you run the tests?
should we add a test for that?|should we do this in a separate PR?|should this be configurable?|should I restart it?
would it be better to move it?|would it make sense to combine them?|would that work?|wouldn't it be easier to skip it?
it looks like the tests are failing|it looks like there is a bug|it seems like it's not working|it seems to be stuck
it should be the same as before|it should only run once|it should not be there|it doesn't work|it doesn't seem to work
it would be nice to have a progress bar|it would be good to know why|it's not clear to me|it's still not working
it works now|it was working before|it might be better to leave it|it needs to be updated|it has to be fast
this is not what I asked for|this is a good start|this is the output:|this is what I get:|this should be a separate function
this doesn't look right|this looks good|this seems like a lot of code|that's a good point|that's fine|that should be enough
that would be great|that doesn't make sense|that didn't work|that sounds good|that way we don't have to do it twice
there is no need to do that|there is a problem with the configuration|there are a few things I'd like to change
there are still some errors|there should be a test for each of them|there's a bug in the code|there seems to be an issue
the tests are still failing|the problem is that it doesn't return an error|the idea is to keep it as simple as possible
the goal is to make it easier to read|the error message should be more helpful|the user should be able to choose
the only thing that changed is the name|the first one is fine, but the second one is not|the same thing happens on main
make sure to update the tests|make sure everything still works|make sure there are no regressions|make a plan first
make the changes|make it more concise|don't make any changes yet|don't change anything else|don't commit yet
do not modify the tests|just tell me what you would do|just do it|just leave it for now|only change what is necessary
take a look at the existing code|have a look at the latest commit|look at how we do it in the other files
give me a list of the remaining issues|give me a short summary|show me the code|tell me what you found
explain it in more detail|help me figure out what went wrong|walk me through the changes|think about edge cases
check if there are any other issues|check that it works as expected|use the same pattern as in the rest of the codebase
now let's add the tests|now I get a different error|now that we have this, we can remove the old one
also, can you update the comment?|also make sure to clean up afterwards|and then run the tests again|and what about the docs?
but I don't want to add another dependency|but it should still work|but why does it only happen sometimes?
so we don't need to change anything?|so that we can use it in other places|so if I understand correctly, it never runs
if it's not too much work, add it|if there is no config file, use the default|if you need more information, ask me
if we do that, we need to update the tests|if so, please fix it|if not, leave it as is|if that's the case, remove it
when I run the command, nothing happens|when the user clicks the button|when you're done, commit the changes
before we do that, let's check the other case|after that, open a pull request|once that is done, we can merge it
instead of adding a new one, reuse what we have|rather than doing it by hand|based on what you found, what should we do?
for example, at the end of the file|for now, just focus on the first part|in that case we should return an error
at the same time|at the moment|at this point|at the top of the file|at least for now|as well as the tests|as part of this PR
as long as it works|as far as I can tell|in order to do that|in the first place|in the future|in addition to that
on the other hand|on top of that|out of scope|up to date|one more thing:|one of them|one at a time|a couple of things
a lot of them|a little bit more|some of these|all of the above|each of these|any other ideas?|anything else?
maybe we should add a warning|maybe we can simplify it|actually, let's not do that|wait, why did that happen?
here is the error message:|here's what I want to do:|looks like it worked|seems like a good idea|feel free to change it
sorry, I meant the other file|not sure if that matters|because it doesn't exist yet|which means we can skip it
unit tests and integration tests|the source of truth|the root cause|a race condition|environment variables|step by step
`;
