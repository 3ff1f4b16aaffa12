# Embeds the report's style sheet as style_css.

$(BUILD)/ddalert/report/style.css.h: ddalert/report/style.css
	@mkdir -p $(@D)
	@{ echo 'static const char style_css[] ='; $(call c_string,$<); echo ';'; } >$@

$(BUILD)/ddalert/report/html.o: | $(BUILD)/ddalert/report/style.css.h
