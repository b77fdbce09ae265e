# Run when installing: asks the programs in `bin` for their manual pages and completion, and writes them to `out`.

file(MAKE_DIRECTORY ${out})
execute_process(COMMAND ${bin}/oplens --man-page OUTPUT_FILE ${out}/oplens.1 COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${bin}/oplens --completion OUTPUT_FILE ${out}/oplens COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${bin}/oplensd --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "-" "\\-" help "${help}")
file(WRITE ${out}/oplensd.1 ".TH OPLENSD 1\n.SH NAME\noplensd \\- the oplens server\n"
                            ".SH DESCRIPTION\n.EX\n${help}.EE\n.SH SEE ALSO\n.BR oplens (1)\n")
