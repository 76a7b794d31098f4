<?xml version='1.0' encoding='UTF-8'?>
<checkstyle version='4.3'>
<file name='scripts/run.sh' >
<error line='2' column='1' severity='warning' message='unused appears unused. Verify use &#40;or export if used externally&#41;.' source='ShellCheck.SC2034' />
<error line='3' column='6' severity='info' message='Double quote to prevent globbing and word splitting.' source='ShellCheck.SC2086' />
<error line='4' column='1' severity='warning' message='f appears unused. Verify use &#40;or export if used externally&#41;.' source='ShellCheck.SC2034' />
<error line='4' column='10' severity='error' message='Double quote array expansions to avoid re&#45;splitting elements.' source='ShellCheck.SC2068' />
</file>
</checkstyle>
