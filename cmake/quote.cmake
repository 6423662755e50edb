# Gives `text` as a string literal of C, with a line for each of its own.
function(ist_quote text out)
    # A question mark could begin a trigraph.
    string(REGEX REPLACE "[\\\\\"?]" "\\\\\\0" text "${text}")
    string(REPLACE "\r" "" text "${text}")
    string(REPLACE "\n" "\\n\"\n\"" text "${text}")
    set(${out} "\"${text}\"" PARENT_SCOPE)
endfunction()
